#pragma once

#include "base/time.hpp"

namespace crdsmith::client {

// Exponential backoff with jitter.
class Backoff {
 public:
  Backoff(Duration initial_delay, Duration max_delay)
      : next_delay_(initial_delay), max_delay_(max_delay) {}

  // Sleeps for `min_delay` plus the next backoff delay and returns true. Returns false without
  // sleeping once the total delay has reached `timeout`.
  bool wait_before_retry(Duration timeout, Duration min_delay = {});

  // Returns the sum of the delays so far.
  Duration get_total_delay() const { return total_delay_; }

 private:
  Duration next_delay_;
  Duration max_delay_;
  Duration total_delay_{};
};

}  // namespace crdsmith::client
