#include "webhook/review_scheduler.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include "http/connection_limiter.hpp"

namespace crdsmith::webhook {
namespace {

// The memory of one connection: a thread's stack, and the buffers of TLS and HTTP.
constexpr std::size_t kConnectionBytes = std::size_t{160} << 10U;
// The memory that a concurrent conversion may allocate in addition to its response.
constexpr std::size_t kMaxSharedWorkingBytes = std::size_t{8} << 20U;
// A quarter of the pool is reserved for conversions up to this size, which most write requests
// depend on.
constexpr std::size_t kSmallConversionBytes = std::size_t{1} << 20U;

bool try_convert_review(MemoryReservation& reservation, std::size_t max_bytes,
                        const std::function<void()>& convert) {
  bool is_converted = true;
  try {
    const AllocationLimit limit(reservation, max_bytes);
    convert();
  } catch (const std::bad_alloc&) {
    is_converted = false;
  }
  trim_allocator(reservation.size());
  return is_converted;
}

}  // namespace

MemoryBudget MemoryBudget::from_options(const ServerOptions& options, std::size_t resident_bytes) {
  const std::size_t total_bytes = options.max_memory_bytes;
  const std::size_t fixed_bytes =
      resident_bytes +
      ((options.max_connections + http::ConnectionLimiter::kSpareCount) * kConnectionBytes);
  const std::size_t max_fixed_bytes = total_bytes / 2;
  const std::size_t percent = (total_bytes - std::min(fixed_bytes, max_fixed_bytes)) / 100;
  return {.buffer_bytes = 38 * percent,
          .shared_bytes = 8 * percent,
          .exclusive_bytes = 52 * percent,
          .is_exceeded = fixed_bytes > max_fixed_bytes};
}

ReviewScheduler::ReviewScheduler(const MemoryBudget& budget)
    : shared_pool_(budget.shared_bytes / 4 * 3, kSmallConversionBytes, budget.shared_bytes / 4),
      exclusive_pool_(budget.exclusive_bytes) {}

std::expected<void, ReviewScheduler::Failure> ReviewScheduler::run_conversion(
    Lease& lease, std::size_t request_bytes, Clock::time_point deadline,
    const std::function<void()>& convert) {
  if (try_convert_review(lease.shared_, (2 * request_bytes) + kMaxSharedWorkingBytes, convert))
    return {};
  lease.shared_.release();
  if (!lease.lock_.try_lock_until(deadline)) return std::unexpected(Failure::Timeout);
  MemoryReservation exclusive(exclusive_pool_);
  if (try_convert_review(exclusive, std::numeric_limits<std::size_t>::max(), convert)) return {};
  lease.lock_.unlock();
  return std::unexpected(Failure::OutOfMemory);
}

}  // namespace crdsmith::webhook
