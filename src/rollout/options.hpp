#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"
#include "k8s/kubernetes_version.hpp"
#include "validation/crd/size.hpp"
#include "value/path.hpp"

namespace crdsmith::rollout {

// The data loss that the user accepts.
struct AllowedLoss {
  bool is_any_allowed = false;
  std::vector<Path> paths;  // Each path includes the fields below it; [*] matches any item or key.

  bool allows(const Path& path) const {
    return is_any_allowed || std::ranges::any_of(paths, [&](const Path& pattern) {
             return pattern.get_steps().size() <= path.get_steps().size() &&
                    path.overlaps_pattern(pattern);
           });
  }
};

struct RunOptions {
  bool dry_run = false;
  AllowedLoss allowed_loss;
  bool allow_invalid = false;
  // The resource types to scan for dependents, or the single value "all" or "none". If the list is
  // empty, all types are scanned, and a command that keeps every version served skips the
  // inaccessible types.
  std::vector<std::string> dependent_types;
  // The maximum time for which writes may use the previous CRD after its versions change. If unset,
  // the duration is derived from the cluster.
  std::optional<Duration> settle;
  // The timeout for a CRD to be established, a Deployment to roll out, or a StorageVersionMigration
  // to end.
  Duration timeout = std::chrono::minutes(1);
  std::size_t max_request_bytes = validation::crd::kDefaultMaxBytes;  // etcd's --max-request-bytes.
  k8s::KubernetesVersion kubernetes_version =
      k8s::kNewestVersion;  // The release of the API server.
};

// The additional options of `apply` and `upgrade`.
struct InstallOptions {
  std::string managed_by = "crdsmith";
  bool take_ownership = false;
  std::vector<std::string> fail_on;  // Classes of breaking changes that cause a Refused error.
  std::string webhook_deployment;    // NAMESPACE/NAME, or empty.
  bool installs_webhook_policy = false;
  bool reverses_paused_upgrade = false;
};

}  // namespace crdsmith::rollout
