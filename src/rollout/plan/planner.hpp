#pragma once

#include <cstdint>
#include <functional>

#include "rollout/apply/crd_write.hpp"
#include "rollout/cluster/object_count.hpp"
#include "rollout/plan/plan.hpp"

// Planning sends no request. A plan with no step means that no change is needed.
namespace crdsmith::rollout {

struct PlanInput {
  schema::Crd live;
  const rules::RuleFile* rules = nullptr;
  // Called only if the plan cannot be determined from the CRDs alone.
  std::function<Result<ObjectCounts>()> count_objects;
  // The remaining members do not apply to `migrate`.
  DesiredCrd desired;
  DryRunResult dry_run;  // The dry run of `desired`.
};

Plan plan_create(const DesiredCrd& desired, schema::Crd outcome);
Result<Plan> plan_apply(const PlanInput& input);
Result<Plan> plan_upgrade(const PlanInput& input);
Result<Plan> plan_migration(const PlanInput& input, bool rewrites_all_objects);

}  // namespace crdsmith::rollout
