#include "client/transport/backoff.hpp"

#include <algorithm>
#include <random>
#include <thread>

namespace crdsmith::client {

bool Backoff::wait_before_retry(Duration timeout, Duration min_delay) {
  if (total_delay_ >= timeout) return false;
  std::random_device random;
  std::uniform_int_distribution<Duration::rep> jitter(next_delay_.count() / 2, next_delay_.count());
  const Duration delay = std::min(min_delay + Duration(jitter(random)), timeout - total_delay_);
  std::this_thread::sleep_for(delay);
  total_delay_ += delay;
  next_delay_ = std::min(next_delay_ * 2, max_delay_);
  return true;
}

}  // namespace crdsmith::client
