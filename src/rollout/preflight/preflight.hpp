#pragma once

#include <span>

#include "rollout/plan/executor.hpp"

// The checks that precede the first write of a run. They send only reads and dry runs.
namespace crdsmith::rollout {

// Checks the objects and the CRD writes of the plan of `rollout`, and adjusts the plan to the
// results.
Result<> check_plan(RolloutContext& context, CrdRollout& rollout, bool installs_webhook_policy);

// Checks the dependents of all plans in one scan, and records each Refused error in its report.
Result<> check_dependents(RolloutContext& context, std::span<CrdRollout> rollouts,
                          DependentScanner& scanner);

}  // namespace crdsmith::rollout
