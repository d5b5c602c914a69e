#include "rollout/plan/reversal.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "rollout/plan/conversion_checks.hpp"
#include "rollout/upgrade/pause.hpp"
#include "rollout/upgrade/stages.hpp"
#include "rollout/upgrade/upgrade_state.hpp"

namespace crdsmith::rollout {
namespace {

using Content = ObjectSelection::Content;
using Conversion = ObjectSelection::Conversion;
using Entries = ObjectSelection::Entries;

// `current` is paused, or an interrupted reversal has already unpaused it. The schemaless version
// remains the storage version until every object conforms to the old schema: a client's write would
// otherwise prune an object that conforms to the new schema.
Result<Plan> plan_unpause(const schema::Crd& current, const DesiredCrd& desired,
                          std::optional<conversion::Converter> converter) {
  const UpgradeState state = TRY(read_upgrade_state(current));
  const DesiredCrd original = rebuild_original_crd(current, state, desired);
  const std::string storage_version = original.crd.get_storage_version();
  // Without the webhook that the original CRD may have, only one version can be served.
  DesiredCrd one_version = original;
  Value document = copy_with_served_versions(original.crd, {storage_version}).get_document();
  document.ensure("spec").ensure("conversion") = current.get_spec()["conversion"];
  one_version.crd = schema::Crd(std::move(document));
  const Stages stages(current, one_version, one_version.crd);

  Plan plan{.action = Action::Reverse,
            .live = current,
            .desired = original,
            .staged_crd = current,
            .final_crd = original.crd,
            .versions_to_remove = stages.get_versions_to_remove(),
            .converter = std::move(converter),
            .references =
                make_reference_move(current, storage_version, original.crd.get_served_versions())};
  if (is_paused(current)) {
    plan.add_steps(
        Phase::Migrate, step::WaitForStorageVersion{},
        step::MigrateObjects{{.conversion = Conversion::ToOldShape}},
        step::PatchVersions{
            copy_with_storage_version(current, storage_version).get_spec()["versions"]},
        step::WaitForStorageVersion{},
        step::MigrateObjects{{Content::Unmigrated, Entries::Stale, Conversion::RemoveShapeField},
                             {storage_version}},
        step::ApplyCrd{copy_with_upgrade_state(stages.build_with_unserved_old_versions(), state)});
  }
  plan.add_steps(Phase::Migrate, step::WaitForStorageVersion{},
                 step::MigrateObjects{{.entries = Entries::AtRemovedVersions}});
  if (plan.references)
    plan.add_steps(Phase::MoveLateReferences, step::MoveOwnerReferences{*plan.references});
  return plan;
}

// An upgrade that stopped before its pause may have left `kTrialVersion` in the CRD, and
// ownerReferences to an unserved version.
Result<Plan> plan_cleanup(const PlanInput& input) {
  const schema::Crd& live = input.live;
  const std::string target_version = input.desired.crd.get_storage_version();
  Plan plan{.live = live, .desired = input.desired, .staged_crd = live, .final_crd = live};
  if (live.get_storage_version() == target_version || live.get_working_version().empty())
    return plan;
  if (!live.has_version(kTrialVersion)) {
    plan.references =
        make_reference_move(live, live.get_working_version(), live.get_served_versions());
    plan.add_reference_step(Phase::MoveReferences);
    return plan;
  }
  Value document = live.get_document();
  Value& versions = document.ensure("spec").ensure("versions") = Value::list();
  const Value summary = summarize_original_crd(live, target_version);
  for (const Value& version : summary["spec"]["versions"].items())
    versions.append(live.get_version(version["name"].text()));
  const schema::Crd original(std::move(document));
  plan.live = original;
  plan.references =
      make_reference_move(original, original.get_working_version(), original.get_served_versions());
  Plan undo = TRY(plan_undo(plan, live, 0));
  undo.references = plan.references;
  return undo;
}

}  // namespace

Result<Plan> plan_reversal(const PlanInput& input) {
  const schema::Crd& live = input.live;
  const std::string target_version = input.desired.crd.get_storage_version();
  if (!live.has_version(kPauseVersion)) return plan_cleanup(input);
  std::optional<conversion::Converter> converter;
  if (is_paused(live)) {
    if (get_conversion_target(live) != target_version) TRY(reject_paused_crd(live));
    const UpgradeState state = TRY(read_upgrade_state(live));
    std::optional<rules::RuleFile> recorded_rules;
    if (!state.rules.is_null())
      recorded_rules = TRY(rules::RuleFile::read({kRulesAnnotation, state.rules}));
    converter = TRY(
        load_converter(recorded_rules ? &*recorded_rules : input.rules, live, input.desired.crd));
    if (!converter) TRY(reject_paused_crd(live));
  } else if (live.get_storage_version() == target_version) {
    return make_refused_error(
        "the pause has ended, and the objects are served as " + target_version,
        fmt::format("run this command without {} to finish the upgrade", format_option("reverse")));
  }
  Plan plan = TRY(plan_unpause(live, input.desired, std::move(converter)));
  plan.add_steps(Phase::Finish, step::ApplyCrd{plan.desired}, step::RemoveUpgradeState{});
  return plan;
}

Result<Plan> plan_undo(const Plan& plan, const schema::Crd& current, std::uint64_t start_revision) {
  const schema::Crd original = plan.live.value_or(current);
  if (is_paused(current)) {
    Plan undo = TRY(plan_unpause(current, plan.desired, plan.converter));
    undo.add_steps(Phase::Finish, step::RestoreCrd{original});
    return undo;
  }
  Plan undo{.action = Action::Reverse,
            .live = current,
            .desired = plan.desired,
            .staged_crd = copy_with_storage_version(current, original.get_storage_version()),
            .final_crd = original,
            .converter = plan.converter};
  for (const std::string& version : current.get_version_names()) {
    if (!original.has_version(version)) undo.versions_to_remove.push_back(version);
  }
  if (current.get_storage_version() != original.get_storage_version()) {
    undo.add_steps(Phase::Migrate, step::PatchVersions{undo.staged_crd.get_spec()["versions"]},
                   step::WaitForStorageVersion{});
    // If objects could be stored in the new version before this run, they can still be stored in it
    // afterwards.
    if (!std::ranges::contains(original.get_stored_versions(), current.get_storage_version())) {
      undo.add_steps(Phase::Migrate, step::MigrateObjects{{Content::All, Entries::AtRemovedVersions,
                                                           Conversion::ByServer, start_revision},
                                                          original.get_stored_versions()});
    }
  }
  if (!undo.versions_to_remove.empty()) {
    undo.add_steps(Phase::Migrate,
                   step::PatchVersions{
                       copy_with_served_versions(undo.staged_crd, original.get_served_versions())
                           .get_spec()["versions"]},
                   step::WaitForStorageVersion{},
                   step::MigrateObjects{{.entries = Entries::AtRemovedVersions}});
  }
  if (plan.references) undo.add_reference_step(Phase::MoveReferences);
  undo.add_steps(Phase::Finish, step::RestoreCrd{original});
  return undo;
}

}  // namespace crdsmith::rollout
