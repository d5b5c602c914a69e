#include "measure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.hpp"

namespace crdsmith::bench {

Cost measure_process(const std::vector<std::string>& command,
                     const testing::EnvironmentVariables& variables) {
  // A child process inherits its parent's peak RSS, so the direct parent must use little memory.
  const testing::TemporaryDirectory files;
  std::vector<std::string> timed = {"time", "--format=%M",
                                    "--output=" + files.get_path("kilobytes")};
  timed.append_range(command);
  const Clock::time_point start = Clock::now();
  const testing::ProgramOutput output = testing::run_program(timed, variables);
  const std::chrono::duration<double> seconds = Clock::now() - start;
  if (output.code != 0) throw std::runtime_error(join_strings(command, " ") + ": " + output.err);
  return {seconds.count(),
          std::stod(testing::value_or_throw(read_file(files.get_path("kilobytes")))) / 1024};
}

std::vector<Cost> compare_costs(int round_count,
                                const std::vector<std::function<Cost()>>& candidates) {
  std::vector<std::vector<Cost>> runs(candidates.size());
  for (int round = 0; round < round_count; ++round) {
    for (std::size_t i = 0; i < candidates.size(); ++i) runs[i].push_back(candidates[i]());
  }
  std::vector<Cost> medians;
  for (std::vector<Cost>& costs : runs) {
    std::ranges::sort(costs, {}, &Cost::seconds);
    medians.push_back(costs[costs.size() / 2]);
  }
  return medians;
}

void print_heading() {
  fmt::println("| Work | crdsmith | Peer | Peer's cost | Speed ratio |\n|---|---|---|---|---|");
}

std::string format_cost(Cost cost) {
  const std::string time = fmt::format("{:.3g} s", cost.seconds);
  return cost.peak_megabytes > 0 ? fmt::format("{}, {:.0f} MB", time, cost.peak_megabytes) : time;
}

void print_row(std::string_view workload, Cost crdsmith_cost, std::string_view peer_name,
               Cost peer_cost) {
  fmt::println("| {} | {} | {} | {} | {:.2f}x |", workload, format_cost(crdsmith_cost), peer_name,
               format_cost(peer_cost), peer_cost.seconds / crdsmith_cost.seconds);
  std::fflush(stdout);
}

}  // namespace crdsmith::bench
