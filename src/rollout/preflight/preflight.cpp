#include "rollout/preflight/preflight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/option_name.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/plan/adjustments.hpp"
#include "rollout/plan/planner.hpp"
#include "rollout/preflight/crd_checks.hpp"
#include "rollout/preflight/failure_policy.hpp"
#include "rollout/upgrade/pause.hpp"
#include "rollout/upgrade/upgrade_state.hpp"

namespace crdsmith::rollout {
namespace {

bool has_data_loss(const Findings& findings) {
  return findings.count(Finding::Kind::LostField) + findings.count(Finding::Kind::LostOwner) > 0;
}

void suggest_rules(Error& error, const Plan& plan, const schema::Crd& live) {
  const std::string version = plan.final_crd.get_storage_version();
  const bool changes_version =
      !plan.versions_to_remove.empty() ||
      get_possibly_stored_versions(live) != std::vector<std::string>{version};
  if (plan.converter || !changes_version || plan.find_step<step::ApplyCrd>() == nullptr) return;
  error.hint = fmt::format(
      "if those fields have another location or type in {}, or are removed on purpose, say so "
      "in a rules file and pass {} to crdsmith upgrade; otherwise {}",
      version, format_option("rules"), error.hint);
}

Result<std::vector<std::string>> list_unverified_checks(RolloutContext& context, const Plan& plan,
                                                        const schema::Crd& live,
                                                        const ScanResult& scan) {
  const std::string version = plan.final_crd.get_storage_version();
  std::vector<std::string> unverified;
  if (plan.changes_storage_version_with_webhook() && scan.object_count > 0) {
    unverified.push_back(
        fmt::format("that the conversion webhook converts each object to {} and back", version));
  }
  if (scan.write_count > 0 &&
      (plan.has_pause() ? !is_paused(live)
                        : !live.is_served(plan.staged_crd.get_working_version()))) {
    unverified.push_back(
        fmt::format("admission of the objects once they are converted to {}", version));
  }
  if (!plan.versions_to_remove.empty() &&
      context.cluster_info.has_matching_admission(kCrdGroup, kCrdPlural)) {
    unverified.push_back("admission that denies only the update which removes " +
                         join_strings(plan.versions_to_remove));
  }
  if (is_paused(live) && TRY(read_upgrade_state(live)).rules.is_null()) {
    unverified.emplace_back(
        "that these are the rules that the upgrade began with, which it did not record");
  }
  return unverified;
}

Result<> check_objects(RolloutContext& context, CrdRollout& rollout, const schema::Crd& live) {
  Plan& plan = rollout.plan;
  Report& report = rollout.report;
  rollout.scan = TRY(check_all_objects(context, plan, live,
                                       {.purpose = CheckRequest::Purpose::Preflight,
                                        .selection = plan.get_selection(),
                                        .breaking_changes = report.breaking_changes}));
  const ScanResult& scan = rollout.scan;
  report.object_count = std::max(report.object_count, scan.object_count);
  report.findings = scan.findings;
  if (Result<> enforcement_result = enforce_findings(scan.findings, context.options);
      !enforcement_result) {
    if (has_data_loss(scan.findings)) suggest_rules(enforcement_result.error(), plan, live);
    return enforcement_result;
  }
  remove_unneeded_object_steps(plan, scan.object_count, scan.write_count);
  const bool converts = plan.get_selection().conversion == ObjectSelection::Conversion::ToNewShape;
  if (has_data_loss(scan.findings) || (converts && scan.write_count > 0))
    TRY(context.backup.check_write_access());
  if (has_data_loss(scan.findings) && !plan.has_pause() &&
      plan.final_crd.get_spec() != live.get_spec()) {
    plan.steps.insert(plan.steps.begin(), {Phase::Prepare, step::BackUpObjects{}});
  }
  report.unverified = TRY(list_unverified_checks(context, plan, live, scan));
  return {};
}

Result<> enforce_dependent_counts(CrdRollout& rollout, const DependentCounts& counts,
                                  const RunOptions& options) {
  const Plan& plan = rollout.plan;
  if (plan.find_step<step::MoveOwnerReferences>() == nullptr ||
      plan.final_crd.get_working_version().empty()) {
    const std::vector<std::string> versions(std::from_range,
                                            counts.references_by_version | std::views::keys);
    return make_refused_error(
        fmt::format(
            "the new CRD does not serve {}, which is named by the ownerReferences of {} ({}); the "
            "garbage collector could delete them",
            join_strings(versions), format_count(counts.dependent_count, "dependent"),
            join_strings(std::vector<std::string>(std::from_range, counts.types))),
        "run crdsmith upgrade, which first points them at a version that the new CRD serves");
  }
  rollout.report.dependent_count = counts.dependent_count;
  rollout.report.findings.merge(counts.failures);
  return enforce_findings(counts.failures, options);
}

}  // namespace

Result<> check_plan(RolloutContext& context, CrdRollout& rollout, bool installs_webhook_policy) {
  Plan& plan = rollout.plan;
  if (plan.live && plan.action != Action::None)
    TRY(check_objects(context, rollout, schema::Crd(*plan.live)));
  if (plan.action != Action::Reverse) add_webhook_policy_steps(plan, installs_webhook_policy);
  return check_crd_writes(context, plan);
}

Result<> check_dependents(RolloutContext& context, std::span<CrdRollout> rollouts,
                          DependentScanner& scanner) {
  std::vector<ReferenceMove> moves;
  std::vector<std::string> migrated_crds;
  std::vector<std::string> unowned_types;
  for (const CrdRollout& rollout : rollouts) {
    if (rollout.report.error) continue;
    if (rollout.plan.references) moves.push_back(*rollout.plan.references);
    if (rollout.plan.find_step<step::MigrateObjects>() != nullptr)
      migrated_crds.push_back(rollout.report.crd);
    if (rollout.scan.revision != 0 && !rollout.scan.has_owner_references)
      unowned_types.push_back(rollout.report.crd);
  }
  const Result<DependentsByCrd> dependents =
      scanner.check_dependents(moves, migrated_crds, unowned_types);
  if (!dependents && dependents.error().kind == Error::Kind::BadInput)
    return std::unexpected(dependents.error());
  for (CrdRollout& rollout : rollouts) {
    Plan& plan = rollout.plan;
    if (rollout.report.error || !plan.references) continue;
    if (!dependents) {
      rollout.report.error = dependents.error();
    } else if (const auto counts = dependents->find(rollout.report.crd);
               counts != dependents->end()) {
      rollout.report.record_error(
          enforce_dependent_counts(rollout, counts->second, context.options));
      if (plan.action == Action::None) plan.action = Action::Migrate;
      add_garbage_collector_wait(plan);
    } else if (!plan.unserves_or_removes_version()) {
      plan.remove_steps<step::MoveOwnerReferences>();
    }
  }
  if (const auto skipped = scanner.get_skipped_types(); !skipped.empty()) {
    context.observer.on_note("dependents", describe_skipped_types(skipped));
  }
  return {};
}

}  // namespace crdsmith::rollout
