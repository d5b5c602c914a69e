#pragma once

#include <cstddef>
#include <cstdint>
#include <expected>
#include <functional>
#include <mutex>

#include "base/time.hpp"
#include "webhook/memory.hpp"
#include "webhook/options.hpp"

namespace crdsmith::webhook {

// How ServerOptions::max_memory_bytes is divided among the requests.
struct MemoryBudget {
  // `resident_bytes` is the memory that the process uses without requests.
  static MemoryBudget from_options(const ServerOptions& options, std::size_t resident_bytes);

  std::size_t buffer_bytes = 0;  // For requests being read or queued, and responses being written.
  std::size_t shared_bytes = 0;  // For concurrent conversions.
  std::size_t exclusive_bytes = 0;  // For one conversion that exceeds the shared limit.
  // True if rules files, CRDs and connections use over half of `max_memory_bytes`.
  bool is_exceeded = false;
};

// Runs conversions within the budget. Small conversions run concurrently. A conversion that exceeds
// its limit is aborted, and retried with exclusive use of `MemoryBudget::exclusive_bytes`.
class ReviewScheduler {
 public:
  enum class Failure : std::uint8_t { Timeout, OutOfMemory };

  // Keeps the memory of a conversion result reserved for the lifetime of this object.
  class Lease {
   public:
    explicit Lease(ReviewScheduler& scheduler)
        : shared_(scheduler.shared_pool_), lock_(scheduler.exclusive_mutex_, std::defer_lock) {}

   private:
    friend class ReviewScheduler;

    MemoryReservation shared_;
    std::unique_lock<std::timed_mutex> lock_;
  };

  explicit ReviewScheduler(const MemoryBudget& budget);

  // Calls `convert`, and calls it again if it exceeds the shared memory limit. `convert` must be
  // exception-safe for std::bad_alloc.
  std::expected<void, Failure> run_conversion(Lease& lease, std::size_t request_bytes,
                                              Clock::time_point deadline,
                                              const std::function<void()>& convert);

 private:
  MemoryPool shared_pool_;
  MemoryPool exclusive_pool_;
  std::timed_mutex exclusive_mutex_;
};

}  // namespace crdsmith::webhook
