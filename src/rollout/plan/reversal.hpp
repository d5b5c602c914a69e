#pragma once

#include <cstdint>

#include "rollout/plan/planner.hpp"

// Plans that roll back a CRD.
namespace crdsmith::rollout {

// Returns a plan that converts the objects of a paused CRD to their old schema, and restores the
// CRD to its state before the pause. `input` contains the desired CRD of the interrupted upgrade.
// The conversion steps recorded in the paused CRD take precedence over those of `input`.
Result<Plan> plan_reversal(const PlanInput& input);

// Returns a plan that rolls back the steps of `plan` that produced `current`, none of which wrote
// an object. Clients may have written objects after `start_revision`.
Result<Plan> plan_undo(const Plan& plan, const schema::Crd& current, std::uint64_t start_revision);

}  // namespace crdsmith::rollout
