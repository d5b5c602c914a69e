#include "operations/cluster_operations.hpp"

#include <fmt/format.h>

#include "rollout/cluster/server_version.hpp"

namespace crdsmith::operations {

std::string RolloutResult::format_backup_note() const {
  return fmt::format("Saved {} to {}", format_count(backup_object_count, "object"), backup_file);
}

Result<RolloutResult> execute_rollout(const ClusterEnvironment& environment,
                                      const RolloutRequest& request, const rules::RuleFiles& rules,
                                      const RolloutFunction& function) {
  rollout::BackupFile backup(request.backup_file);
  rollout::RolloutContext context{environment.client,
                                  rollout::get_system_clock(),
                                  environment.stop_token,
                                  backup,
                                  request.options,
                                  environment.observer,
                                  &rules};
  context.options.kubernetes_version = TRY(rollout::get_server_version(
      environment.client, std::bind_front(environment.observer.on_note, rollout::kClusterSubject)));
  std::vector<rollout::Report> reports = TRY(function(context));
  return RolloutResult{std::move(reports), backup.get_object_count(), backup.get_location()};
}

Result<rollout::ClusterStatus> get_cluster_status(
    const ClusterEnvironment& environment, const rollout::CrdSelector& selector,
    const std::vector<std::string>& dependent_types,
    std::optional<k8s::KubernetesVersionRange> kubernetes_versions) {
  rollout::BackupFile unused_backup({});
  rollout::RolloutContext context{
      environment.client, rollout::get_system_clock(),          environment.stop_token,
      unused_backup,      {.dependent_types = dependent_types}, environment.observer};
  Result<rollout::ClusterStatus> status =
      rollout::get_status(context, selector, kubernetes_versions);
  if (!status && status.error().kind == Error::Kind::Refused)
    status.error().kind = Error::Kind::Incomplete;
  return status;
}

}  // namespace crdsmith::operations
