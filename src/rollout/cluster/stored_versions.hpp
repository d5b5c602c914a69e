#pragma once

#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "schema/crd.hpp"

// Since Kubernetes 1.37 a StorageVersionMigration rewrites objects and trims status.storedVersions,
// in some releases even after it has failed. It reports its state in the CRD's StorageMigrating
// condition.
namespace crdsmith::rollout {

bool has_running_builtin_migration(const schema::Crd& crd);
bool has_failed_builtin_migration(const schema::Crd& crd);

// Returns the CRD once no StorageVersionMigration of it runs, or a Refused error after the timeout.
Result<schema::Crd> wait_for_builtin_migration(RolloutContext& context, schema::Crd crd);

// Returns status.storedVersions or, after a failed StorageVersionMigration, every version.
std::vector<std::string> get_possibly_stored_versions(const schema::Crd& crd);

// Returns whether `crd` itself indicates that objects may be stored in an old version.
bool has_unfinished_migration(const schema::Crd& crd);

// Returns a patch that sets status.storedVersions to `versions`, and resets the condition reason of
// a failed StorageVersionMigration.
client::Request build_stored_versions_patch(const schema::Crd& crd,
                                            const std::vector<std::string>& versions);

}  // namespace crdsmith::rollout
