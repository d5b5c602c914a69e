#include "rollout/plan/planner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/migrate/migration.hpp"
#include "rollout/plan/conversion_checks.hpp"
#include "rollout/upgrade/list_type_changes.hpp"
#include "rollout/upgrade/pause.hpp"
#include "rollout/upgrade/stages.hpp"
#include "rollout/upgrade/upgrade_state.hpp"

namespace crdsmith::rollout {
namespace {

using Content = ObjectSelection::Content;
using Entries = ObjectSelection::Entries;

constexpr const char* kUseUpgrade = "run crdsmith upgrade, which moves the objects first";

// Returns `stage` with the fields that other field managers add to it.
Result<schema::Crd> predict_applied_crd(const DesiredCrd& stage, const schema::Crd& live) {
  schema::Crd outcome = TRY(build_apply_plan(stage, &live)).outcome;
  return has_same_spec(outcome, live) ? live : outcome;
}

class Planner {
 public:
  Planner(const PlanInput& input, UpgradeState state)
      : input_(input),
        live_(input.live),
        stages_(input.live, input.desired, input.dry_run.outcome),
        state_(std::move(state)),
        plan_{.live = input.live,
              .desired = input.desired,
              .staged_crd = input.dry_run.outcome,
              .final_crd = input.dry_run.outcome,
              .versions_to_remove = stages_.get_versions_to_remove()} {
    state_.list_types =
        ListTypeChanges::record_list_type_changes(state_.list_types, live_, plan_.final_crd);
    plan_.list_type_changes = state_.list_types;
  }

  Result<Plan> plan_apply() && {
    TRY(reject_paused_crd(live_));
    if (!input_.dry_run.has_changes) return std::move(plan_);
    plan_.action = Action::Update;
    TRY(check_version_removals());
    if (!std::ranges::all_of(live_.get_served_versions(),
                             [&](auto& name) { return plan_.final_crd.is_served(name); })) {
      plan_.references = make_final_reference_move();
    }
    const bool updates_entries = !state_.list_types.is_null();
    if (updates_entries || (plan_.changes_storage_version_with_webhook() &&
                            TRY(input_.count_objects()).object_count > 0)) {
      TRY(add_staging_steps());
      if (updates_entries) plan_.add_steps(Phase::Migrate, step::MigrateObjects{});
    }
    add_final_steps();
    return std::move(plan_);
  }

  Result<Plan> plan_upgrade() && {
    const std::string storage_version = plan_.final_crd.get_storage_version();
    const std::vector<std::string> stored_versions = get_possibly_stored_versions(live_);
    const bool resumes_pause = is_paused(live_) && get_conversion_target(live_) == storage_version;
    const bool has_webhook = plan_.final_crd.has_conversion_webhook() ||
                             stages_.build_with_new_storage().crd.has_conversion_webhook();
    if (!resumes_pause) TRY(reject_paused_crd(live_));
    // The conversion steps are loaded for a webhook too, so that their errors are reported before
    // the first write.
    if (resumes_pause || has_webhook ||
        stored_versions != std::vector<std::string>{storage_version}) {
      plan_.converter = TRY(load_converter(input_.rules, live_, input_.desired.crd));
    }
    if (!plan_.converter) TRY(reject_paused_crd(live_));
    if (plan_.unserves_or_removes_version()) plan_.references = make_final_reference_move();
    if (plan_.converter &&
        (resumes_pause || (!has_webhook && find_changed_version(*plan_.converter, stored_versions,
                                                                storage_version)))) {
      TRY(add_pause_steps());
      return std::move(plan_);
    }

    // If a version is removed, storedVersions is ignored: an object stored in a version that
    // storedVersions omits would become unreadable.
    const bool moves_content = !plan_.versions_to_remove.empty() ||
                               has_unfinished_migration(live_) ||
                               live_.get_storage_version() != storage_version;
    if (!moves_content && !plan_.unserves_or_removes_version() && state_.list_types.is_null() &&
        !has_metadata_to_migrate(TRY(input_.count_objects()), plan_, plan_.final_crd,
                                 Entries::Stale)) {
      return std::move(*this).plan_apply();
    }
    if (moves_content && plan_.final_crd.get_working_version().empty() &&
        live_.get_working_version().empty()) {
      return make_refused_error("no version is served, so its objects cannot be rewritten",
                                "serve one, then run again");
    }
    plan_.action = input_.dry_run.has_changes ? Action::Upgrade : Action::Migrate;
    TRY(add_staging_steps());
    plan_.add_steps(
        Phase::Migrate,
        step::MigrateObjects{{moves_content ? Content::Unmigrated : Content::None, Entries::Stale},
                             moves_content ? std::vector<std::string>{storage_version}
                                           : std::vector<std::string>()});
    if (plan_.unserves_or_removes_version()) {
      plan_.add_reference_step(Phase::MoveReferences);
      add_unserving_steps(Phase::StopServing, stages_.build_with_unserved_old_versions());
      if (has_webhook && !plan_.versions_to_remove.empty()) {
        plan_.add_steps(Phase::StopServing,
                        step::VerifyPreservedValues{stages_.build_with_new_storage()});
      }
      plan_.add_reference_step(Phase::MoveLateReferences);
    }
    add_final_steps();
    return std::move(plan_);
  }

 private:
  ReferenceMove make_final_reference_move() const {
    return make_reference_move(plan_.final_crd, plan_.final_crd.get_working_version(),
                               plan_.final_crd.get_served_versions());
  }

  Result<> check_version_removals() const {
    const std::vector<std::string>& removed = plan_.versions_to_remove;
    std::vector<std::string> stored = get_possibly_stored_versions(live_);
    std::erase_if(stored, [&](const std::string& version) {
      return !std::ranges::contains(removed, version);
    });
    if (!stored.empty()) {
      return make_refused_error(
          fmt::format(
              "the new CRD lacks {}, in which objects may be stored{}", join_strings(stored),
              has_failed_builtin_migration(live_) ? ", since a StorageVersionMigration failed"
                                                  : ""),
          kUseUpgrade);
    }
    if (removed.empty()) return {};
    const ObjectCounts counts = TRY(input_.count_objects());
    for (const std::string& version : removed) {
      const auto entries = counts.entries_by_version.find(version);
      if (entries == counts.entries_by_version.end()) continue;
      return make_refused_error(
          fmt::format(
              "the new CRD lacks {}, which is still named by {}; server-side apply would "
              "fail on those objects",
              version,
              format_count(entries->second, "managedFields entry", "managedFields entries")),
          kUseUpgrade);
    }
    return {};
  }

  // A drain watch detects only the completion of this run's CRD change, so the plan first waits for
  // any earlier CRD change.
  void add_wait_for_earlier_change() {
    if (has_unfinished_migration(live_) && !read_checkpoint(live_)) {
      plan_.add_steps(Phase::Prepare, step::WaitForStorageVersion{});
    }
  }

  Result<> add_staging_steps() {
    const UpgradeState state{.list_types = state_.list_types};
    const DesiredCrd staged = copy_with_upgrade_state(stages_.build_with_new_storage(), state);
    plan_.staged_crd = TRY(predict_applied_crd(staged, live_));
    add_wait_for_earlier_change();
    // The storage version must not change to a version that the webhook cannot convert to: every
    // write would fail.
    if (plan_.changes_storage_version_with_webhook()) {
      plan_.add_steps(
          Phase::Prepare,
          step::ApplyCrd{copy_with_upgrade_state(stages_.build_with_new_versions(), state)},
          step::WaitForStorageVersion{}, step::VerifyConversion{});
    }
    plan_.add_steps(Phase::Prepare, step::ApplyCrd{staged}, step::WaitForStorageVersion{},
                    step::VerifyObjects{});
    return {};
  }

  // Running controllers may write through the old versions until those are no longer served.
  void add_unserving_steps(Phase phase, DesiredCrd stage) {
    // A write through a version other than the storage version could drop fields, and managedFields
    // entries at an unserved version remain valid.
    const bool serves_storage = plan_.final_crd.is_served(plan_.final_crd.get_storage_version());
    plan_.add_steps(phase, step::ApplyCrd{std::move(stage)}, step::WaitForStorageVersion{},
                    step::MigrateObjects{
                        {.entries = serves_storage ? Entries::Stale : Entries::AtRemovedVersions}});
  }

  void add_final_steps() {
    plan_.add_steps(Phase::Finish, step::ApplyCrd{input_.desired});
    if (plan_.has_pause() || !state_.list_types.is_null() || has_upgrade_state(live_)) {
      plan_.add_steps(Phase::Finish, step::RemoveUpgradeState{});
    }
  }

  Result<> check_rules_are_unchanged(const Value& rules) const {
    if (!is_paused(live_) || state_.rules.is_null() || state_.rules == rules) return {};
    return make_refused_error(
        "the conversion steps differ from those that this paused upgrade began with",
        fmt::format("to use the new steps, run this command once with {} and "
                    "then again without; to finish "
                    "with the old ones, get them with: kubectl get crd {} -o "
                    "jsonpath='{{.metadata.annotations.{}}}'",
                    format_option("reverse"), live_.get_name(), kRulesAnnotation));
  }

  Result<> add_pause_steps() {
    const Value rules = extract_conversion_rules(*input_.rules);
    if (plan_.converter) TRY(check_pause_preconditions(live_, plan_.final_crd, *plan_.converter));
    TRY(check_rules_are_unchanged(rules));
    const std::string storage_version = plan_.final_crd.get_storage_version();
    state_.rules = rules;
    if (!is_paused(live_)) state_.original = summarize_original_crd(live_, storage_version);
    const DesiredCrd paused =
        copy_with_upgrade_state(build_paused_crd(live_, input_.desired), state_);
    const Stages stages(paused.crd, input_.desired, plan_.final_crd);
    plan_.action = Action::Upgrade;
    plan_.staged_crd = TRY(predict_applied_crd(paused, live_));
    plan_.versions_to_remove = stages.get_versions_to_remove();
    const step::MoveOwnerReferences hide_references{
        make_reference_move(live_, kUnservedReferenceVersion, {kUnservedReferenceVersion})};
    plan_.references = hide_references.move;

    add_wait_for_earlier_change();
    // An object that admission denies would keep the CRD paused for longer, so dry runs detect such
    // objects first. They are skipped with a conversion webhook, which would receive requests for
    // unsupported versions.
    if (!is_paused(live_) && !live_.has_conversion_webhook()) {
      plan_.add_steps(Phase::Prepare,
                      step::PatchVersions{build_trial_versions(live_, storage_version)},
                      step::WaitForStorageVersion{}, step::VerifyObjects{});
    }
    plan_.add_steps(Phase::Migrate, hide_references, step::ApplyCrd{paused},
                    step::WaitForStorageVersion{}, hide_references, step::VerifyObjects{},
                    step::MigrateObjects{{Content::Unmigrated, Entries::Stale,
                                          ObjectSelection::Conversion::ToNewShape},
                                         {storage_version}});
    // These steps do not wait for the other CRDs, which minimizes the time that this CRD is paused.
    add_unserving_steps(Phase::Migrate, stages.build_with_unserved_old_versions());
    plan_.add_reference_step(Phase::MoveLateReferences);
    add_final_steps();
    return {};
  }

  const PlanInput& input_;
  const schema::Crd& live_;
  const Stages stages_;
  UpgradeState state_;
  Plan plan_;
};

}  // namespace

Plan plan_create(const DesiredCrd& desired, schema::Crd outcome) {
  Plan plan{.action = Action::Create,
            .desired = desired,
            .staged_crd = outcome,
            .final_crd = std::move(outcome)};
  plan.add_steps(Phase::Finish, step::ApplyCrd{desired});
  return plan;
}

Result<Plan> plan_apply(const PlanInput& input) {
  // Most CRDs of a run are unchanged, and need no intermediate CRDs.
  if (!input.dry_run.has_changes && !is_paused(input.live)) {
    return Plan{.live = input.live,
                .desired = input.desired,
                .staged_crd = input.live,
                .final_crd = input.live};
  }
  return Planner(input, TRY(read_upgrade_state(input.live))).plan_apply();
}

Result<Plan> plan_upgrade(const PlanInput& input) {
  return Planner(input, TRY(read_upgrade_state(input.live))).plan_upgrade();
}

Result<Plan> plan_migration(const PlanInput& input, bool rewrites_all_objects) {
  const schema::Crd& crd = input.live;
  TRY(reject_paused_crd(crd));
  Plan plan{.live = crd,
            .staged_crd = crd,
            .final_crd = crd,
            .list_type_changes = TRY(read_upgrade_state(crd)).list_types};
  const bool moves_content = rewrites_all_objects || has_unfinished_migration(crd);
  if (crd.get_working_version().empty()) {
    if (!moves_content) return plan;
    return make_refused_error("no version is served, so its objects cannot be rewritten",
                              "serve one, then run again");
  }
  const std::vector<std::string> stored_versions = get_possibly_stored_versions(crd);
  if (!crd.has_version(kPauseVersion) && !crd.has_version(kTrialVersion) &&
      (crd.has_conversion_webhook() || stored_versions.size() > 1)) {
    plan.converter = TRY(load_converter(input.rules, crd, crd));
  }
  // Without a webhook, a write changes only the apiVersion, which is not the conversion that the
  // conversion steps define.
  if (plan.converter && !crd.has_conversion_webhook()) {
    if (const auto version =
            find_changed_version(*plan.converter, stored_versions, crd.get_storage_version())) {
      return make_refused_error(
          fmt::format("the rules change objects of {}, and the CRD has no conversion webhook",
                      *version),
          fmt::format("run crdsmith upgrade {}, which needs none", format_option("rules")));
    }
  }
  if (moves_content || !plan.list_type_changes.is_null()) {
    plan.add_steps(Phase::Prepare, step::WaitForStorageVersion{}, step::VerifyObjects{});
  }
  if (!plan.steps.empty() ||
      has_metadata_to_migrate(TRY(input.count_objects()), plan, crd, Entries::Stale)) {
    const Content content = rewrites_all_objects ? Content::All
                            : moves_content      ? Content::Unmigrated
                                                 : Content::None;
    plan.action = Action::Migrate;
    plan.add_steps(
        Phase::Migrate,
        step::MigrateObjects{{content, Entries::Stale},
                             moves_content ? std::vector<std::string>{crd.get_storage_version()}
                                           : std::vector<std::string>()});
  }
  plan.references = make_reference_move(crd, crd.get_working_version(), crd.get_current_versions());
  plan.add_steps(Phase::MoveReferences, step::MoveOwnerReferences{*plan.references});
  if (!plan.list_type_changes.is_null()) plan.add_steps(Phase::Finish, step::RemoveUpgradeState{});
  return plan;
}

}  // namespace crdsmith::rollout
