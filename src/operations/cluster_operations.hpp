#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "rollout/status.hpp"

// Runs the functions of `rollout` on one cluster, for both the CLI and the library.
namespace crdsmith::operations {

struct ClusterEnvironment {
  client::ApiClient& client;
  rollout::Observer observer;
  std::stop_token stop_token;
};

struct RolloutRequest {
  rollout::RunOptions options;
  std::filesystem::path backup_file;  // Empty means a new file name in the working directory.
};

struct RolloutResult {
  std::vector<rollout::Report> reports;
  std::size_t backup_object_count = 0;
  std::string backup_file;  // The file exists only if `backup_object_count` is positive.

  // Returns "Saved 2 objects to FILE".
  std::string format_backup_note() const;
};

using RolloutFunction =
    std::function<Result<std::vector<rollout::Report>>(rollout::RolloutContext&)>;

// Calls `function` with the system clock and a backup file. The error of a single CRD is in its
// report, and does not fail the call.
Result<RolloutResult> execute_rollout(const ClusterEnvironment& environment,
                                      const RolloutRequest& request, const rules::RuleFiles& rules,
                                      const RolloutFunction& function);

// Read-only. An error is never of the kind Refused, whose exit code means that a CRD needs
// migration.
Result<rollout::ClusterStatus> get_cluster_status(
    const ClusterEnvironment& environment, const rollout::CrdSelector& selector,
    const std::vector<std::string>& dependent_types,
    std::optional<k8s::KubernetesVersionRange> kubernetes_versions);

}  // namespace crdsmith::operations
