#pragma once

#include <mutex>

namespace crdsmith {

// A value that the first call of `get` initializes. Thread-safe.
template <class T>
class Lazy {
 public:
  template <class Factory>
  const T& get(const Factory& factory) const {
    std::call_once(once_, [&] { value_ = factory(); });
    return value_;
  }

 private:
  mutable std::once_flag once_;
  mutable T value_;
};

}  // namespace crdsmith
