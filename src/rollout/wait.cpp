#include "rollout/wait.hpp"

#include <algorithm>

namespace crdsmith::rollout {

Wait::Wait(RolloutContext& context, std::string subject, std::string reason, Duration timeout)
    : context_(context),
      status_{.id = this,
              .subject = std::move(subject),
              .reason = std::move(reason),
              .deadline = context.clock.now() + timeout} {
  context_.observer.on_wait(status_);
}

Wait::~Wait() {
  status_.is_finished = true;
  context_.observer.on_wait(status_);
}

void Wait::set_reason(std::string reason) {
  if (reason == status_.reason) return;
  status_.reason = std::move(reason);
  context_.observer.on_wait(status_);
}

bool Wait::sleep_before_retry() {
  constexpr Duration kMaxInterval = std::chrono::seconds(1);
  const TimePoint now = context_.clock.now();
  if (now >= status_.deadline) return false;
  context_.clock.sleep_until(std::min(now + interval_, status_.deadline), context_.stop_token);
  interval_ = std::min(interval_ * 3 / 2, kMaxInterval);
  return !context_.stop_token.stop_requested();
}

Result<> Wait::sleep_until_deadline() {
  status_.may_end_early = false;
  context_.observer.on_wait(status_);
  context_.clock.sleep_until(status_.deadline, context_.stop_token);
  return context_.check_stop_request();
}

}  // namespace crdsmith::rollout
