#pragma once

#include <string>

#include "rollout/context.hpp"

namespace crdsmith::rollout {

// Reports a wait to the context's observer, from construction to destruction.
class Wait {
 public:
  // `reason` is printed after "waiting for". The wait may end before `timeout`.
  Wait(RolloutContext& context, std::string subject, std::string reason, Duration timeout);
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

  TimePoint get_deadline() const { return status_.deadline; }
  void set_reason(std::string reason);

  // Sleeps for an increasing backoff interval. Returns false at the deadline, or if a stop is
  // requested.
  bool sleep_before_retry();
  // Sleeps until the deadline. Returns an error if a stop is requested.
  Result<> sleep_until_deadline();

 private:
  RolloutContext& context_;
  WaitStatus status_;
  Duration interval_ = std::chrono::milliseconds(20);
};

}  // namespace crdsmith::rollout
