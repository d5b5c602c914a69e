#include "rollout/status.hpp"

#include <fmt/format.h>

#include "base/thread_pool.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/server_version.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/dependents/dependent_scanner.hpp"
#include "rollout/preflight/managing_tool.hpp"
#include "rollout/preflight/schema_loss_check.hpp"
#include "rollout/preflight/snapshot_scan.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

constexpr std::size_t kReadConcurrency = 16;

// Describes the data loss that `migrate` would cause, limited to the loss that read requests can
// detect. Returns an empty string if there is none.
Result<std::string> describe_migration_loss(RolloutContext& context, const schema::Crd& crd,
                                            std::size_t object_count) {
  SchemaLossCheck check(crd, crd, SchemaLossCheck::Objects::Written);
  if (!check.is_loss_possible() || (object_count == 0 && can_list_objects(crd))) return "";
  if (const Result<> readable = check.check_object_readability(); !readable)
    return readable.error().message;
  if (!can_list_objects(crd)) return "";
  const ObjectReader reader(context, crd, check.get_required_versions());
  Findings findings;
  std::mutex mutex;
  TRY(check_each_snapshot(reader, [&](const Snapshot& snapshot) -> Result<> {
    ObjectReview review{
        .snapshot = snapshot, .name = k8s::format_object_name(snapshot.object), .will_write = true};
    TRY(check.check_object(review));
    const std::scoped_lock lock(mutex);
    findings.add(review.findings.get_all());
    return {};
  }));
  std::vector<std::string> losses;
  for (const FindingGroup& group : findings.get_groups()) losses.push_back(group.to_string());
  return losses.empty() ? "" : "migrating would lose " + join_strings(losses, "; ");
}

Result<> populate_crd_status(RolloutContext& context,
                             const std::optional<ReleaseComparison>& comparison, CrdStatus& status,
                             std::optional<ReferenceMove>& references) {
  const schema::Crd crd = TRY(get_crd(context.client, status.crd));
  status.served_versions = crd.get_served_versions();
  status.storage_version = crd.get_storage_version();
  status.stored_versions = crd.get_stored_versions();
  status.managing_tool = get_managing_tool(crd);
  status.counts = TRY(count_objects(context, crd));
  references = make_reference_move(crd, crd.get_working_version(), crd.get_current_versions());

  for (const std::string& version : crd.get_version_names()) status.blockers[version];
  const std::vector<std::string> stored_versions = get_possibly_stored_versions(crd);
  status.has_old_objects = stored_versions != std::vector<std::string>{status.storage_version};
  const std::string loss =
      status.has_old_objects
          ? TRY(describe_migration_loss(context, crd, status.counts.object_count))
          : "";
  for (const std::string& version : stored_versions) {
    status.blockers[version].emplace_back(
        has_failed_builtin_migration(crd)
            ? "objects may be stored in it, since a StorageVersionMigration failed"
            : "objects may be stored in it");
    if (!loss.empty()) status.blockers[version].push_back(loss);
  }
  for (const auto& [version, count] : status.counts.entries_by_version) {
    status.blockers[version].push_back(fmt::format(
        "it is named by {}{}", format_count(count, "managedFields entry", "managedFields entries"),
        crd.has_version(version) ? ""
                                 : " but was removed from the CRD, so server-side apply fails"));
  }
  status.blockers.erase(status.storage_version);
  if (const Result<> paused = reject_paused_crd(crd); !paused) {
    status.blockers[kPauseVersion].push_back(paused.error().message + "; " + paused.error().hint);
  }
  if (comparison) {
    status.rejections =
        TRY(find_release_rejections(context, crd, *comparison, status.counts.object_count > 0));
  }
  return {};
}

}  // namespace

Result<ClusterStatus> get_status(RolloutContext& context, const CrdSelector& selector,
                                 std::optional<k8s::KubernetesVersionRange> kubernetes_versions) {
  const std::vector<std::string> names = TRY(list_crds(context.client, selector)).names;
  std::optional<ReleaseComparison> comparison;
  if (kubernetes_versions) {
    const auto on_note = std::bind_front(context.observer.on_note, kClusterSubject);
    comparison = {TRY(get_server_version(context.client, on_note)), *kubernetes_versions};
  }
  std::vector<CrdStatus> statuses(names.size());
  std::vector<std::optional<ReferenceMove>> references(names.size());
  for_each_index(names.size(), kReadConcurrency, [&](std::size_t i) {
    statuses[i].crd = names[i];
    if (const Result<> result =
            populate_crd_status(context, comparison, statuses[i], references[i]);
        !result) {
      statuses[i].error = result.error();
    }
  });

  std::vector<ReferenceMove> moves;
  for (std::optional<ReferenceMove>& move : references) {
    if (move) moves.push_back(*std::move(move));
  }
  DependentScanner scanner(context, false);
  DependentsByCrd dependents = TRY(scanner.count_dependents(moves));
  for (CrdStatus& status : statuses) {
    for (const auto& [version, count] : dependents[status.crd].references_by_version) {
      status.stale_reference_count += count;
      status.blockers[version].push_back("it is named by " + format_count(count, "ownerReference"));
    }
  }
  return ClusterStatus{std::move(statuses), scanner.get_skipped_types(), comparison};
}

}  // namespace crdsmith::rollout
