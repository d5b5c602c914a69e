#include "rollout/preflight/crd_checks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "registry/crd_change.hpp"
#include "rollout/apply/crd_write.hpp"
#include "rollout/apply/webhook_policy.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/plan/adjustments.hpp"
#include "rollout/plan/planner.hpp"

namespace crdsmith::rollout {
namespace {

// Sends `request` as a dry run. `description` identifies the write in the error message. A conflict
// is not an error, because the actual write is retried.
Result<> check_request(RolloutContext& context, client::Request request,
                       std::string_view description) {
  const client::ApiResponse reply =
      TRY(context.client.send_request(make_dry_run_request(std::move(request))));
  if (reply.is_ok() || reply.status_code == client::ApiResponse::kConflict) return {};
  if (!is_rejection(reply)) return reply.to_error();
  return make_refused_error(
      fmt::format("the server refuses {}: {}", description, format_status_causes(reply)),
      "grant the permission or change the admission policy or webhook that it names, "
      "then run again");
}

Result<> check_versions_patch(RolloutContext& context, const Plan& plan, const schema::Crd& live,
                              const Value& versions) {
  Value document = live.get_document();
  document.ensure("spec").ensure("versions") = versions;
  TRY(check_crd_size({schema::Crd(std::move(document)), "an intermediate CRD"},
                     context.options.max_request_bytes));
  return check_request(context, build_versions_patch(live, versions, plan.desired.field_manager),
                       "an intermediate CRD");
}

// Validation rejects an update that removes a stored version before admission runs, so this
// function sends a dry-run create instead. A rejection is reported only if a dry-run create of an
// intermediate CRD succeeds, because a policy may deny every create.
Result<> check_final_admission(RolloutContext& context, const Plan& plan) {
  const client::ApiResponse reply = TRY(dry_run_create(context.client, plan.desired));
  if (!is_rejection(reply) ||
      is_rejection(TRY(dry_run_create(context.client, plan.find_step<step::ApplyCrd>()->crd)))) {
    return {};
  }
  return make_refused_error(
      fmt::format("{}: the server refuses the CRD: {}", plan.desired.location,
                  format_status_causes(reply)),
      "correct the manifest, or the admission policy or webhook that denies it");
}

Result<> check_updates(RolloutContext& context, Plan& plan, const schema::Crd& live) {
  bool is_trial_denied = false;
  for (const Step& step : plan.steps) {
    if (const auto* apply = std::get_if<step::ApplyCrd>(&step.action)) {
      if (plan.action != Action::Reverse &&
          apply->crd.crd.get_document() == plan.desired.crd.get_document())
        continue;
      TRY(check_crd_size(apply->crd, context.options.max_request_bytes));
      TRY(dry_run_crd(context.client, apply->crd, &live));
    } else if (const auto* patch = std::get_if<step::PatchVersions>(&step.action)) {
      const Result<> result = check_versions_patch(context, plan, live, patch->versions);
      // A denied write of `kTrialVersion` is not an error: the same checks run again while the CRD
      // is paused.
      if (!result && result.error().kind == Error::Kind::Refused && step.phase == Phase::Prepare) {
        is_trial_denied = true;
      } else {
        TRY(result);
      }
    } else if (const auto* migration = std::get_if<step::MigrateObjects>(&step.action)) {
      if (migration->stored_versions.empty()) continue;
      TRY(check_request(context, build_stored_versions_patch(live, live.get_stored_versions()),
                        "the update of status.storedVersions"));
    }
  }
  if (is_trial_denied) remove_dry_run_steps(plan);

  if (plan.find_step<step::ApplyCrd>() == nullptr) {
    if (plan.find_step<step::RemoveUpgradeState>() == nullptr && !has_checkpoint(live)) return {};
    return check_request(
        context,
        build_merge_patch("", get_crd_path(live.get_name()), kMigrationManager, Value::map()),
        "the removal of an earlier run's annotation");
  }
  const bool drops_stored_version = std::ranges::any_of(
      live.get_stored_versions(),
      [&](const std::string& version) { return !plan.final_crd.has_version(version); });
  return drops_stored_version ? check_final_admission(context, plan) : Result<>();
}

}  // namespace

Result<> check_crd_writes(RolloutContext& context, Plan& plan) {
  Permission crd_permission{.group = kCrdGroup, .resource = kCrdPlural};
  if (!plan.live || (plan.find_step<step::ApplyCrd>() != nullptr &&
                     (!is_established(*plan.live) ||
                      plan.live->get_spec()["names"] != plan.final_crd.get_spec()["names"]))) {
    TRY(context.access_reviewer.require_verbs({"watch"}, crd_permission));
  }
  if (plan.find_step<step::ApplyWebhookPolicy>() != nullptr)
    TRY(apply_webhook_policy(context, plan.final_crd, true));
  if (plan.live) return check_updates(context, plan, schema::Crd(*plan.live));
  // The dry run was a create, but the actual write is a server-side apply, which requires the
  // `patch` permission.
  crd_permission.name = plan.final_crd.get_name();
  return context.access_reviewer.require_verbs({"patch"}, crd_permission);
}

Result<> check_breaking_changes(std::span<const compat::Finding> changes,
                                const std::vector<std::string>& fail_on) {
  std::vector<std::string> matches;
  for (const compat::Finding& change : changes) {
    if (!registry::matches_finding_classes(change, fail_on)) continue;
    matches.push_back(fmt::format("{} {}: {}", get_class_name(change.kind),
                                  strip_whitespace(change.version + " " + change.path.to_string()),
                                  change.message));
  }
  if (matches.empty()) return {};
  return make_refused_error(
      fmt::format("{} refuses {}: {}", format_option("fail_on"),
                  format_count(matches.size(), "change"), join_strings(matches, "; ")),
      "check that this is the CRD that you intend to install; crdsmith check explains each change");
}

}  // namespace crdsmith::rollout
