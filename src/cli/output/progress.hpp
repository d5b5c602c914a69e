#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>

#include "base/time.hpp"
#include "rollout/report.hpp"

namespace crdsmith::cli {

// Shows progress on standard error: a progress bar on a terminal, and otherwise periodic log lines.
// Thread-safe.
class ProgressDisplay {
 public:
  void update_progress(const rollout::Progress& progress);
  // Displays `status` after `kSilentWaitTime`, or immediately if the wait is known to exceed
  // `kSilentWaitTime`.
  void update_wait_status(const rollout::WaitStatus& status);
  // Prints at most one line per `kWaitLogInterval`, because many requests retry concurrently.
  void print_retry_note(const std::string& server, const std::string& cause, Duration remaining);
  void print_note(const std::string& crd, const std::string& text);
  // Erases the progress bar and calls `print` with the display locked.
  void run_with_display_suspended(const std::function<void()>& print);

 private:
  struct Task {
    rollout::Progress progress;
    Clock::time_point started = Clock::now();
  };

  struct PendingWait {
    rollout::WaitStatus status;
    Clock::time_point next_report;
  };

  void report_pending_waits(const std::stop_token& stop_token);
  void draw_line(const std::string& line);
  void draw_progress_bar();
  void erase_progress_bar();

  std::mutex mutex_;
  std::map<std::string, Task> tasks_;
  Clock::time_point last_shown_;
  bool is_bar_drawn_ = false;
  std::map<const void*, PendingWait> waits_;
  Clock::time_point next_retry_note_;
  std::condition_variable_any stop_requested_;
  std::jthread wait_reporter_;
};

// Returns, for example, "migrating 1200/2000, 310/s, 3s left".
std::string format_progress(const rollout::Progress& progress, Duration elapsed);

}  // namespace crdsmith::cli
