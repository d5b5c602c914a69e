#pragma once

#include "rollout/cluster/object_count.hpp"
#include "rollout/plan/plan.hpp"
#include "rollout/preflight/object_checker.hpp"

namespace crdsmith::rollout {

struct MigrationRequest {
  // The current CRD. No API server writes objects under an earlier revision of it.
  schema::Crd crd;
  const ScanResult* previous_scan = nullptr;
  TimePoint second_pass_start;
  // Whether the CRD's checkpoint is old enough to prove which objects an earlier run has written.
  bool trusts_checkpoint = false;
};

// Writes the selected objects and then sets status.storedVersions. Adds counts and findings to
// `report`.
Result<> migrate_objects(RolloutContext& context, const Plan& plan,
                         const step::MigrateObjects& step, const MigrationRequest& request,
                         Report& report);

// Returns whether a migration under `crd` would write any object to migrate its metadata.
bool has_metadata_to_migrate(const ObjectCounts& counts, const Plan& plan, const schema::Crd& crd,
                             ObjectSelection::Entries entries);

}  // namespace crdsmith::rollout
