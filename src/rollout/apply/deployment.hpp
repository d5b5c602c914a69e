#pragma once

#include <string>

#include "rollout/context.hpp"

namespace crdsmith::rollout {

// Waits until the Deployment `name` (NAMESPACE/NAME) has only pods of its current template, and all
// of them are available. It need not exist yet.
Result<> wait_for_deployment(RolloutContext& context, const std::string& name);

// Returns a Refused error if the user lacks the permissions that `wait_for_deployment` requires for
// the Deployment `name`.
Result<> check_deployment_access(RolloutContext& context, const std::string& name);

}  // namespace crdsmith::rollout
