#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/paths.hpp"
#include "support/programs.hpp"

namespace crdsmith::bench {

using testing::get_build_path;
using testing::kCrdsmith;

struct Cost {
  double seconds = 0;
  double peak_megabytes = 0;
};

// Runs `command` and returns its cost. Throws if it fails.
Cost measure_process(const std::vector<std::string>& command,
                     const testing::EnvironmentVariables& variables = {});

// Runs `candidates` alternately for `round_count` rounds, and returns the run with the median time
// for each.
std::vector<Cost> compare_costs(int round_count,
                                const std::vector<std::function<Cost()>>& candidates);

std::string format_cost(Cost cost);
void print_heading();
void print_row(std::string_view workload, Cost crdsmith_cost, std::string_view peer_name,
               Cost peer_cost);

}  // namespace crdsmith::bench
