#pragma once

#include <cstddef>
#include <mutex>
#include <set>
#include <string>

namespace crdsmith::rollout {

// Selects objects for a dry run: a fixed number of initial objects, the first object of each
// namespace, since admission is often scoped by namespace, and a fraction of the remaining objects.
// Thread-safe.
class Sampler {
 public:
  bool select_next_object(const std::string& name_space) {
    constexpr std::size_t kLeadingCount = 8;
    constexpr std::size_t kInterval = 128;
    const std::scoped_lock lock(mutex_);
    const bool is_new_namespace = namespaces_.insert(name_space).second;
    ++count_;
    return is_new_namespace || count_ <= kLeadingCount || count_ % kInterval == 0;
  }

 private:
  std::mutex mutex_;
  std::set<std::string> namespaces_;
  std::size_t count_ = 0;
};

}  // namespace crdsmith::rollout
