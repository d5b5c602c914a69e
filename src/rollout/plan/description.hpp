#pragma once

#include <string>
#include <vector>

#include "rollout/plan/plan.hpp"

namespace crdsmith::rollout {

// Returns one line for each step of `plan` that changes the cluster or can fail the run. `report`
// contains the object counts from the preflight.
std::vector<std::string> describe_steps(const Plan& plan, const Report& report);

}  // namespace crdsmith::rollout
