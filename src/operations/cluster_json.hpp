#pragma once

#include <string>
#include <string_view>

#include "operations/cluster_operations.hpp"

// The documented JSON form of the results of cluster operations. Users depend on each key.
namespace crdsmith::operations {

// Returns "keep", "create", "update", "migrate", "upgrade" or "reverse".
std::string_view get_action_verb(rollout::Action action);
// Returns the value of `result`, such as "created" or "refused".
std::string format_report_result(const rollout::Report& report);

// Formats each element of `kubernetes_versions` as MAJOR.MINOR, such as "1.33".
std::vector<std::string> get_version_names(
    std::span<const k8s::KubernetesVersion> kubernetes_versions);

Value serialize_error(const Error& error);
Value serialize_breaking_change(const compat::Finding& finding);
Value serialize_rollout_result(const RolloutResult& result, bool is_dry_run);
Value serialize_cluster_status(const rollout::ClusterStatus& status);

}  // namespace crdsmith::operations
