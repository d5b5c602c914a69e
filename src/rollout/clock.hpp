#pragma once

#include <chrono>
#include <stop_token>

#include "base/time.hpp"

namespace crdsmith::rollout {

using TimePoint = std::chrono::steady_clock::time_point;

// The time source of a rollout. Implementations are thread-safe.
class Clock {
 public:
  virtual ~Clock() = default;

  virtual TimePoint now() const = 0;
  // Returns early if a stop is requested on `stop_token`.
  virtual void sleep_until(TimePoint deadline, const std::stop_token& stop_token) = 0;
};

Clock& get_system_clock();

}  // namespace crdsmith::rollout
