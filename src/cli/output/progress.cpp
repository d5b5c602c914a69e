#include "cli/output/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.hpp"
#include "cli/output/console.hpp"

namespace crdsmith::cli {
namespace {

using namespace std::chrono_literals;

constexpr Duration kBarInterval = 100ms;
constexpr Duration kLogInterval = 5s;
constexpr Duration kSilentWaitTime = 1500ms;
constexpr Duration kWaitLogInterval = 10s;
constexpr std::size_t kBarWidth = 20;
constexpr std::size_t kDefaultTerminalWidth = 80;

std::size_t get_terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                         : kDefaultTerminalWidth;
}

Duration get_elapsed_time(Clock::time_point start) {
  return std::chrono::duration_cast<Duration>(Clock::now() - start);
}

}  // namespace

std::string format_progress(const rollout::Progress& progress, Duration elapsed) {
  const double rate =
      static_cast<double>(progress.done) / std::chrono::duration<double>(elapsed + 1ms).count();
  if (!progress.total || progress.done == 0) {
    return fmt::format("{} {}, {:.0f}/s", progress.activity, progress.done, rate);
  }
  const std::size_t remaining_count = *progress.total - std::min(*progress.total, progress.done);
  const Duration remaining = elapsed * static_cast<Duration::rep>(remaining_count) /
                             static_cast<Duration::rep>(progress.done);
  return fmt::format("{} {}/{}, {:.0f}/s, {} left", progress.activity, progress.done,
                     *progress.total, rate, format_duration(std::max<Duration>(remaining, 1s)));
}

void ProgressDisplay::update_progress(const rollout::Progress& progress) {
  static const bool kOnTerminal = is_terminal(Stream::Diagnostics);
  const std::scoped_lock lock(mutex_);
  if (progress.finished) {
    tasks_.erase(progress.crd);
    if (tasks_.empty()) erase_progress_bar();
    return;
  }
  if (tasks_.empty()) last_shown_ = Clock::now();
  tasks_[progress.crd].progress = progress;
  if (get_elapsed_time(last_shown_) < (kOnTerminal ? kBarInterval : kLogInterval)) return;
  last_shown_ = Clock::now();
  if (kOnTerminal) {
    draw_progress_bar();
    return;
  }
  for (const auto& [crd, task] : tasks_) {
    print_line(
        Stream::Diagnostics,
        escape_text(crd + ": " + format_progress(task.progress, get_elapsed_time(task.started))));
  }
}

void ProgressDisplay::update_wait_status(const rollout::WaitStatus& status) {
  const std::scoped_lock lock(mutex_);
  if (status.is_finished) {
    waits_.erase(status.id);
    if (waits_.empty() && tasks_.empty()) erase_progress_bar();
    return;
  }
  const Clock::time_point now = Clock::now();
  PendingWait& wait = waits_.try_emplace(status.id, status, now + kSilentWaitTime).first->second;
  wait.status = status;
  if (!status.may_end_early && status.deadline > now + kSilentWaitTime) wait.next_report = now;
  if (!wait_reporter_.joinable()) {
    wait_reporter_ = std::jthread(
        [this](const std::stop_token& stop_token) { report_pending_waits(stop_token); });
  }
}

void ProgressDisplay::report_pending_waits(const std::stop_token& stop_token) {
  const bool is_interactive = is_terminal(Stream::Diagnostics);
  for (std::unique_lock lock(mutex_); !stop_token.stop_requested();) {
    stop_requested_.wait_for(lock, stop_token, kBarInterval, [] { return false; });
    for (auto& [id, wait] : waits_) {
      if (Clock::now() < wait.next_report) continue;
      const auto remaining =
          std::chrono::ceil<std::chrono::seconds>(wait.status.deadline - Clock::now());
      const std::string line =
          fmt::format("{}: waiting for {}, {}{} left", wait.status.subject, wait.status.reason,
                      wait.status.may_end_early ? "at most " : "",
                      format_duration(std::max<Duration>(remaining, 1s)));
      if (!is_interactive) {
        print_line(Stream::Diagnostics, escape_text(line));
        wait.next_report = Clock::now() + kWaitLogInterval;
      } else if (tasks_.empty()) {
        draw_line(line);
        break;
      }
    }
  }
}

void ProgressDisplay::print_retry_note(const std::string& server, const std::string& cause,
                                       Duration remaining) {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() < next_retry_note_) return;
  next_retry_note_ = Clock::now() + kWaitLogInterval;
  erase_progress_bar();
  print_line(Stream::Diagnostics,
             escape_text(
                 fmt::format("waiting for {} to recover from {}, at most {} left", server, cause,
                             format_duration(std::chrono::ceil<std::chrono::seconds>(remaining)))));
}

void ProgressDisplay::print_note(const std::string& crd, const std::string& text) {
  run_with_display_suspended(
      [&] { print_line(Stream::Diagnostics, escape_text(crd + ": " + text)); });
}

void ProgressDisplay::run_with_display_suspended(const std::function<void()>& print) {
  const std::scoped_lock lock(mutex_);
  erase_progress_bar();
  print();
}

// Shows the CRD with the most objects, which determines the duration of the run.
void ProgressDisplay::draw_progress_bar() {
  const auto& [progress, started] = std::ranges::max_element(tasks_, {}, [](const auto& entry) {
                                      return entry.second.progress.total;
                                    })->second;
  const std::size_t total = std::max({progress.total.value_or(0), progress.done, std::size_t{1}});
  const std::string filled(progress.total ? kBarWidth * progress.done / total : 0, '=');
  std::string line =
      fmt::format("[{:<{}}] {}  {}", filled, kBarWidth,
                  format_progress(progress, get_elapsed_time(started)), progress.crd);
  if (tasks_.size() > 1) line += fmt::format(" and {} more", tasks_.size() - 1);
  draw_line(line);
}

void ProgressDisplay::draw_line(const std::string& line) {
  write_all_bytes(STDERR_FILENO,
                  "\r" + escape_text(line).substr(0, get_terminal_width() - 1) + "\x1b[K");
  is_bar_drawn_ = true;
}

void ProgressDisplay::erase_progress_bar() {
  if (std::exchange(is_bar_drawn_, false)) write_all_bytes(STDERR_FILENO, "\r\x1b[K");
}

}  // namespace crdsmith::cli
