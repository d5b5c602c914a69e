#pragma once

#include <span>
#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "rollout/plan/plan.hpp"

namespace crdsmith::rollout {

// Checks the size of each CRD write in `plan` and sends it as a dry run, which covers permissions,
// validation and admission. The caller has already done so for `plan.desired`. If admission denies
// the steps for `kTrialVersion`, they are removed from `plan`.
Result<> check_crd_writes(RolloutContext& context, Plan& plan);

// Returns a Refused error if any of `changes` has one of the classes in `fail_on`.
Result<> check_breaking_changes(std::span<const compat::Finding> changes,
                                const std::vector<std::string>& fail_on);

}  // namespace crdsmith::rollout
