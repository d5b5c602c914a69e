#pragma once

#include <string>
#include <vector>

#include "cli/commands/rollout_runner.hpp"
#include "rollout/operations.hpp"

namespace crdsmith::cli {

// The flags and the implementation that `apply` and `upgrade` share.
struct InstallCommand {
  using Operation = decltype(&rollout::apply_crds);

  void add_flags(CLI::App& app);
  Result<int> run(const GlobalFlags& flags, Operation operation, PlanDisplay plan_display) const;

  std::vector<std::string> inputs;
  std::vector<std::string> rules;
  bool omits_webhook_policy = false;
  rollout::Selection selection;
  rollout::InstallOptions install_options;
  operations::RolloutRequest request;
};

}  // namespace crdsmith::cli
