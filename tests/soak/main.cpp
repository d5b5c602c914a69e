#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <memory>

#include "base/thread_pool.hpp"
#include "soak/schedule.hpp"

namespace crdsmith::testing::soak {
namespace {

struct Options {
  std::uint32_t schedule_count = 200;
  std::uint32_t seed = 1;
  std::uint32_t concurrency =
      40;  // A schedule spends most of its time waiting after a storage version change.
  std::vector<std::string> upgrade_flags;
};

Options read_options(const std::vector<std::string>& arguments) {
  Options options;
  const std::map<std::string, std::uint32_t*> numbers = {{"--schedules", &options.schedule_count},
                                                         {"--seed", &options.seed},
                                                         {"--at-once", &options.concurrency}};
  for (std::size_t i = 0; i < arguments.size(); i += 2) {
    const std::string value = i + 1 < arguments.size() ? arguments[i + 1] : "";
    const std::uint32_t number = parse_number<std::uint32_t>(value).value_or(0);
    if (arguments[i] == "--settle" && !value.empty()) {
      options.upgrade_flags = {"--settle", value};
    } else if (numbers.contains(arguments[i]) && number > 0) {
      *numbers.at(arguments[i]) = number;
    } else {
      throw std::runtime_error(
          "usage: ./dev soak [--schedules N] [--seed FIRST] [--at-once N] [--settle DURATION]");
    }
  }
  return options;
}

void print_line(const std::string& line) { write_all_bytes(STDOUT_FILENO, line + "\n"); }

// Calls `work` for each index below `count` on up to `concurrency` threads, and rethrows the first
// exception.
void run_tasks_in_parallel(std::size_t count, std::size_t concurrency,
                           const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  for_each_index(count, concurrency, [&](std::size_t i) {
    try {
      work(i);
    } catch (...) {
      errors[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

// The schedules share the API servers, so all stop injecting faults before any starts its final
// run.
std::size_t run_batch(std::uint32_t first, std::uint32_t count, const Options& options,
                      EventCounts& event_counts) {
  constexpr std::size_t kInstallConcurrency = 4;
  constexpr std::size_t kMaxViolationLength = 400;
  Cluster cluster;
  std::vector<std::unique_ptr<Schedule>> schedules(count);
  run_tasks_in_parallel(count, kInstallConcurrency, [&](std::size_t i) {
    schedules[i] = std::make_unique<Schedule>(cluster, first + i, options.upgrade_flags);
  });
  // The garbage collector starts with the old versions in its discovery cache.
  const auto collector = cluster.get_control_plane().start_garbage_collector();
  run_tasks_in_parallel(count, count,
                        [&](std::size_t i) { schedules[i]->check_preflight_failures(); });
  run_tasks_in_parallel(count, count, [&](std::size_t i) { schedules[i]->run_with_faults(); });
  cluster.wait_for_restart();
  run_tasks_in_parallel(count, count, [&](std::size_t i) { schedules[i]->run_without_faults(); });

  std::size_t failure_count = 0;
  for (std::uint32_t i = 0; i < count; ++i) {
    const Schedule& schedule = *schedules[i];
    for (const auto& [event, occurrence_count] : schedule.get_event_counts())
      event_counts[event] += occurrence_count;
    if (schedule.get_violations().empty()) continue;
    ++failure_count;
    const std::string file = get_build_path(fmt::format("soak-{}.log", first + i));
    std::ofstream(file) << join_strings(schedule.get_log(), "\n") << "\n";
    print_line(fmt::format("seed {} ({}): {}\n  see {}", first + i,
                           kScenarioNames.at(std::to_underlying(schedule.get_api().scenario)),
                           schedule.get_violations().front().substr(0, kMaxViolationLength), file));
  }
  return failure_count;
}

int run_soak(const Options& options) {
  EventCounts event_counts;
  std::size_t failure_count = 0;
  for (std::uint32_t finished_count = 0; finished_count < options.schedule_count;) {
    const std::uint32_t count =
        std::min(options.concurrency, options.schedule_count - finished_count);
    failure_count += run_batch(options.seed + finished_count, count, options, event_counts);
    finished_count += count;
    print_line(fmt::format("{} run, {} with a violation", format_count(finished_count, "schedule"),
                           failure_count));
  }
  for (const auto& [event, occurrence_count] : event_counts)
    print_line(fmt::format("{:>8}  {}", occurrence_count, event));
  return failure_count == 0 ? 0 : 1;
}

}  // namespace
}  // namespace crdsmith::testing::soak

int main(int count, char** arguments) try {
  using namespace crdsmith::testing;
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  return soak::run_soak(soak::read_options({arguments + 1, arguments + count}));
} catch (const std::exception& error) {
  crdsmith::write_all_bytes(STDERR_FILENO, std::string(error.what()) + "\n");
  return 2;
}
