#pragma once

#include <string>
#include <vector>

#include "cli/commands/command.hpp"
#include "operations/normalize.hpp"

namespace crdsmith::cli {

// Adds --rules. `purpose` is the prefix of the flag's help text.
CLI::Option* add_rules_flag(CLI::App& app, std::vector<std::string>& rule_inputs,
                            const std::string& purpose = "Field rules and conversion steps");

// Adds --rules, --crds, --controller and --kubernetes-version, which `normalize` and `restore`
// share.
void add_normalize_flags(CLI::App& app, operations::NormalizeRequest& request);

}  // namespace crdsmith::cli
