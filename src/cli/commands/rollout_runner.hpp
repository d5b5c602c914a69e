#pragma once

#include <cstdint>

#include "cli/commands/cluster_session.hpp"
#include "operations/cluster_operations.hpp"

namespace crdsmith::cli {

// The condition under which a rollout prints its plan. A dry run always prints the plan.
enum class PlanDisplay : std::uint8_t { InDryRun, IfBreaking, Always };

// Runs `function` on each cluster, prints its reports, and returns the exit code.
Result<int> run_rollout(const GlobalFlags& flags, const operations::RolloutRequest& request,
                        const rules::RuleFiles& rules, PlanDisplay plan_display,
                        const operations::RolloutFunction& function);

}  // namespace crdsmith::cli
