#include "rollout/plan/step_runner.hpp"

#include <algorithm>

#include "rollout/apply/crd_write.hpp"
#include "rollout/apply/webhook_policy.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/served_versions.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/preflight/failure_policy.hpp"
#include "rollout/upgrade/pause.hpp"
#include "rollout/upgrade/upgrade_state.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {

using Purpose = CheckRequest::Purpose;

StepRunner::StepRunner(RolloutContext& context, CrdRollout& rollout, DependentScanner& scanner)
    : context_(context),
      rollout_(rollout),
      plan_(rollout.plan),
      scanner_(scanner),
      served_change_time_(context.clock.now()) {
  rollout.written = plan_.live;
  if (!plan_.live) return;
  state_.crd = *plan_.live;
  if (plan_.staged_crd.get_spec() == state_.crd.get_spec()) state_.previous_scan = &rollout.scan;
}

Result<> StepRunner::run_step(const Step& step) {
  TRY(context_.check_stop_request());
  const auto next_index = static_cast<std::size_t>(&step - plan_.steps.data()) + 1;
  is_followed_by_wait_ =
      next_index < plan_.steps.size() &&
      std::holds_alternative<step::WaitForStorageVersion>(plan_.steps[next_index].action);
  return std::visit([&](const auto& action) { return run_action(action); }, step.action);
}

Result<> StepRunner::update_crd(const std::function<Result<schema::Crd>()>& write) {
  std::optional<DrainWatch> watch =
      is_followed_by_wait_ ? DrainWatch::open(context_.client, state_.crd) : std::nullopt;
  const schema::Crd previous = std::exchange(state_.crd, TRY(write()));
  rollout_.written = state_.crd;
  has_changed_cluster_ = true;
  if (state_.crd.get_metadata()["generation"] == previous.get_metadata()["generation"]) return {};
  if (state_.crd.get_served_versions() != previous.get_served_versions())
    served_change_time_ = context_.clock.now();
  state_.previous_scan = nullptr;
  if (watch) drain_watch_.emplace(*std::move(watch));
  return is_followed_by_wait_ ? wait_for_new_versions(context_, previous, state_.crd) : Result<>();
}

Result<> StepRunner::run_action(const step::ApplyCrd& step) {
  const schema::Crd* live = plan_.live ? &state_.crd : nullptr;
  if (live != nullptr) {
    const ApplyPlan apply_plan = TRY(build_apply_plan(step.crd, live));
    if (!apply_plan.changes_metadata && has_same_spec(apply_plan.outcome, *live)) return {};
  }
  return update_crd([&] { return write_crd(context_.client, step.crd, live); });
}

Result<> StepRunner::run_action(const step::PatchVersions& step) {
  if (state_.crd.get_spec()["versions"] == step.versions) return {};
  return update_crd([&] {
    return write_versions(context_.client, state_.crd, step.versions, plan_.desired.field_manager);
  });
}

Result<> StepRunner::run_action(const step::RestoreCrd& step) {
  return update_crd([&] { return restore_crd(context_.client, state_.crd, step.original); });
}

Result<> StepRunner::run_action(const step::WaitForStorageVersion&) {
  const std::string name = state_.crd.get_name();
  // A recent checkpoint may have been written by a run that has not yet waited for its second
  // migration pass.
  state_.trusts_checkpoint =
      !drain_watch_ && read_checkpoint(state_.crd) && !TRY(can_peers_lag(context_, name));
  if (state_.trusts_checkpoint) return {};
  Result<SettledCrd> result =
      wait_for_storage_version(context_, name, drain_watch_ ? &*drain_watch_ : nullptr);
  drain_watch_.reset();
  SettledCrd settled = TRY(std::move(result));
  if (settled.crd.get_spec()["versions"] != state_.crd.get_spec()["versions"])
    return make_concurrent_change_error();
  // Until the storage version change had taken effect, a dry run could not detect data loss in the
  // webhook.
  if (settled.has_waited && settled.crd.has_conversion_webhook()) state_.previous_scan = nullptr;
  state_.crd = std::move(settled.crd);
  state_.second_pass_start = settled.peer_deadline;
  return {};
}

Result<ScanResult> StepRunner::check_objects(Purpose purpose, const ObjectSelection& selection) {
  ScanResult scan = TRY(check_all_objects(
      context_, plan_, state_.crd,
      {.purpose = purpose, .selection = selection, .preserved_values = &preserved_values_}));
  rollout_.report.findings.merge(scan.findings);
  TRY(enforce_findings(scan.findings, context_.options));
  return scan;
}

Result<> StepRunner::run_action(const step::BackUpObjects&) {
  TRY(check_objects(Purpose::BackUp, plan_.get_selection()));
  return {};
}

Result<> StepRunner::run_action(const step::VerifyConversion&) {
  Value with_new_storage = state_.crd.get_document();
  with_new_storage.ensure("spec") = plan_.staged_crd.get_spec();
  TRY(count_objects(context_, schema::Crd(std::move(with_new_storage))));
  return {};
}

Result<> StepRunner::run_action(const step::VerifyObjects&) {
  // While the CRD is paused, this step also backs up every object.
  if (state_.previous_scan != nullptr && !is_paused(state_.crd)) return {};
  rollout_.scan = TRY(check_objects(Purpose::Verify, plan_.get_selection()));
  state_.previous_scan = &rollout_.scan;
  return {};
}

Result<> StepRunner::run_action(const step::VerifyPreservedValues& step) {
  const Result<ScanResult> scan = check_objects(Purpose::VerifyPreservedValues, {});
  if (!scan && scan.error().kind == Error::Kind::Refused) {
    is_followed_by_wait_ = true;
    TRY(run_action(step::ApplyCrd{step.fallback}));
  }
  TRY(scan);
  return {};
}

Result<> StepRunner::run_action(const step::MigrateObjects& step) {
  const Result<> result = migrate_objects(context_, plan_, step, state_, rollout_.report);
  has_changed_cluster_ |= rollout_.report.rewritten_count > 0 || !step.stored_versions.empty();
  state_.previous_scan = nullptr;
  return result;
}

Result<> StepRunner::run_action(const step::MoveOwnerReferences& step) {
  return record_dependents(
      scanner_.update_dependents({&step.move, 1}, DependentScanner::Types::Known));
}

Result<> StepRunner::record_dependents(const Result<DependentsByCrd>& moved) {
  if (!moved) return std::unexpected(moved.error());
  Report& report = rollout_.report;
  const auto counts = moved->find(report.crd);
  if (counts == moved->end()) return {};
  has_changed_cluster_ |= counts->second.dependent_count > 0;
  report.dependent_count = std::max(report.dependent_count, counts->second.dependent_count);
  report.findings.merge(counts->second.failures);
  return enforce_findings(counts->second.failures, context_.options);
}

Result<> StepRunner::run_action(const step::WaitForGarbageCollector&) {
  // The garbage collector reads discovery every 30 seconds, and then has to list the objects.
  constexpr Duration kDiscoveryPeriod = std::chrono::seconds(35);
  const auto remaining = std::chrono::ceil<Duration>(
      served_change_time_ + context_.options.settle.value_or(kDiscoveryPeriod) -
      context_.clock.now());
  if (remaining.count() <= 0) return {};
  return Wait(context_, state_.crd.get_name(), "the garbage collector to discover the new version",
              remaining)
      .sleep_until_deadline();
}

Result<> StepRunner::run_action(const step::RemoveUpgradeState&) {
  if (!has_upgrade_state(state_.crd)) return {};
  return update_crd([&] { return remove_upgrade_state(context_.client, state_.crd); });
}

Result<> StepRunner::run_action(const step::ApplyWebhookPolicy&) {
  return apply_webhook_policy(context_, plan_.final_crd, false);
}

Result<> StepRunner::run_action(const step::DeleteWebhookPolicy&) {
  return delete_webhook_policy(context_, plan_.final_crd);
}

}  // namespace crdsmith::rollout
