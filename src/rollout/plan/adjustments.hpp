#pragma once

#include <cstddef>

#include "rollout/plan/plan.hpp"

// Changes to a plan that depend on the results of the preflight.
namespace crdsmith::rollout {

// Removes the object migration and dry-run steps from `plan` if `object_count` or `write_count`
// from the preflight shows that they are unnecessary.
void remove_unneeded_object_steps(Plan& plan, std::size_t object_count, std::size_t write_count);

// Call this for a CRD that has dependents. Adds a WaitForGarbageCollector step to `plan` if the
// preferred version stops being served.
void add_garbage_collector_wait(Plan& plan);

// Removes from `plan` the steps that dry-run objects through `kTrialVersion` before the CRD is
// paused.
void remove_dry_run_steps(Plan& plan);

// Adds the steps that install the admission policy of `crdsmith serve`, or delete it if it is no
// longer needed.
void add_webhook_policy_steps(Plan& plan, bool installs_policy);

}  // namespace crdsmith::rollout
