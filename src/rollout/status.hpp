#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/object_count.hpp"
#include "rollout/release_rejections.hpp"

namespace crdsmith::rollout {

struct CrdStatus {
  std::string crd;
  std::vector<std::string> served_versions;
  std::string storage_version;
  std::vector<std::string> stored_versions;
  std::string managing_tool;
  ObjectCounts counts;
  std::size_t stale_reference_count = 0;  // ownerReferences at a version that is not current.
  bool has_old_objects = false;           // Whether objects may be stored in an old version.
  // For each version other than the storage version, the reasons that prevent its removal; empty if
  // the version is removable. Includes removed versions that managedFields or ownerReferences still
  // reference.
  std::map<std::string, std::vector<std::string>> blockers;
  std::vector<ReleaseRejection> rejections;  // Empty unless releases are compared.
  std::optional<Error> error;

  bool needs_migration() const {
    return has_old_objects || counts.stale_entry_count > 0 || stale_reference_count > 0;
  }
};

struct ClusterStatus {
  std::vector<CrdStatus> crds;
  // The types not scanned for dependents, with the reason.
  std::map<std::string, std::string> skipped_types;
  std::optional<ReleaseComparison> comparison;
};

// Returns the status of the CRDs that `selector` matches. If `kubernetes_versions` is set, also
// finds the CRDs and objects that those releases would reject. Read-only.
Result<ClusterStatus> get_status(
    RolloutContext& context, const CrdSelector& selector,
    std::optional<k8s::KubernetesVersionRange> kubernetes_versions = {});

}  // namespace crdsmith::rollout
