#pragma once

#include <vector>

#include "rollout/apply/selection.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/context.hpp"
#include "rollout/migrate/shard.hpp"

// Each function plans and checks every CRD, and executes the plans only if all checks pass.
namespace crdsmith::rollout {

// Creates and updates CRDs. It writes an object only to preserve its field managers across a change
// of list type.
Result<std::vector<Report>> apply_crds(RolloutContext& context,
                                       const std::vector<DesiredCrd>& desired,
                                       const InstallOptions& options);

// Like `apply_crds`, but also migrates the objects and removes the versions that are absent from
// the new CRDs.
Result<std::vector<Report>> upgrade_crds(RolloutContext& context,
                                         const std::vector<DesiredCrd>& desired,
                                         const InstallOptions& options);

// Writes objects in the storage version, with their managedFields and their dependents'
// ownerReferences.
Result<std::vector<Report>> migrate_crds(RolloutContext& context, const CrdSelector& selector,
                                         bool rewrites_all_objects, Shard shard = {});

}  // namespace crdsmith::rollout
