#include "client/transport/throttle.hpp"

#include <algorithm>
#include <thread>

namespace crdsmith::client {
namespace {

constexpr std::size_t kInitialWindowSize = 16;
constexpr double kMinQueuedCount = 8;
constexpr double kMaxQueuedCount = 16;
// A mean write latency that exceeds both kOverloadLatency and four times the minimum latency
// indicates overload.
constexpr std::chrono::milliseconds kOverloadLatency(500);

}  // namespace

ConcurrencyWindow::ConcurrencyWindow(std::size_t max_size)
    : max_size_(max_size), size_(std::min(max_size, kInitialWindowSize)) {}

void ConcurrencyWindow::record_latency(Clock::duration latency) {
  if (overloads_to_ignore_ > 0) --overloads_to_ignore_;
  min_latency_ = std::min(min_latency_, latency);
  round_latency_sum_ += latency;
  if (++round_response_count_ < size_) return;

  const std::chrono::duration<double> mean = round_latency_sum_ / round_response_count_;
  const double queued_count = static_cast<double>(size_) * (1 - (min_latency_ / mean));
  if (mean > kOverloadLatency && mean > min_latency_ * 4) {
    resize(size_ / 2);
  } else if (queued_count > kMaxQueuedCount) {
    resize(size_ - std::max<std::size_t>(1, size_ / 8));
  } else if (queued_count < kMinQueuedCount) {
    resize(size_ + (was_overloaded_ ? 1 : std::max<std::size_t>(1, size_ / 4)));
  } else {
    resize(size_);
  }
}

void ConcurrencyWindow::record_overload() {
  // Ignores 429s for the requests that were in flight when the window was last halved.
  if (overloads_to_ignore_ > 0) {
    --overloads_to_ignore_;
    return;
  }
  overloads_to_ignore_ = size_ - 1;
  was_overloaded_ = true;
  resize(size_ / 2);
}

void ConcurrencyWindow::resize(std::size_t size) {
  size_ = std::clamp<std::size_t>(size, 1, max_size_);
  round_latency_sum_ = {};
  round_response_count_ = 0;
}

Throttle::Throttle(std::size_t max_size, double requests_per_second)
    : window_(max_size),
      request_interval_(std::chrono::duration_cast<Clock::duration>(
          std::chrono::duration<double>(requests_per_second > 0 ? 1 / requests_per_second : 0))) {}

void Throttle::acquire_slot() {
  std::unique_lock lock(mutex_);
  slot_available_.wait(lock, [&] { return in_flight_ < window_.size(); });
  if (++in_flight_ < window_.size()) slot_available_.notify_one();
  const Clock::time_point start = std::max(next_start_, Clock::now());
  next_start_ = start + request_interval_;
  lock.unlock();
  std::this_thread::sleep_until(start);
}

void Throttle::release_slot() {
  const std::scoped_lock lock(mutex_);
  --in_flight_;
  slot_available_.notify_one();
}

void Throttle::record_latency(Clock::duration latency) {
  const std::scoped_lock lock(mutex_);
  window_.record_latency(latency);
}

void Throttle::record_overload() {
  const std::scoped_lock lock(mutex_);
  window_.record_overload();
}

}  // namespace crdsmith::client
