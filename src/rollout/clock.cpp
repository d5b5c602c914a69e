#include "rollout/clock.hpp"

#include <condition_variable>
#include <mutex>

namespace crdsmith::rollout {
namespace {

class SystemClock : public Clock {
 public:
  TimePoint now() const override { return std::chrono::steady_clock::now(); }

  void sleep_until(TimePoint deadline, const std::stop_token& stop_token) override {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_until(lock, stop_token, deadline, [] { return false; });
  }
};

}  // namespace

Clock& get_system_clock() {
  static SystemClock clock;
  return clock;
}

}  // namespace crdsmith::rollout
