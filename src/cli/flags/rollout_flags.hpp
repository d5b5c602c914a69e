#pragma once

#include <CLI/CLI.hpp>
#include <array>
#include <string>
#include <vector>

#include "operations/cluster_operations.hpp"

namespace crdsmith::cli {

// Adds the flags that `apply`, `migrate` and `upgrade` share. `rules` receives the values of
// --rules.
void add_rollout_flags(CLI::App& app, operations::RolloutRequest& request,
                       std::vector<std::string>& rules);

void add_dependents_flag(CLI::App& app, std::vector<std::string>& dependent_types);

// Adds the CRD names and -l, which are mutually exclusive. Returns both options.
std::array<CLI::Option*, 2> add_crd_selector_flags(CLI::App& app, rollout::CrdSelector& selector);

}  // namespace crdsmith::cli
