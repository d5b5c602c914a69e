#include "rollout/plan/adjustments.hpp"

#include <algorithm>

#include "rollout/upgrade/stages.hpp"

namespace crdsmith::rollout {

void add_garbage_collector_wait(Plan& plan) {
  const auto serves_preferred_version = [&](const schema::Crd& crd) {
    return plan.final_crd.is_served(copy_with_storage_version(crd, "").get_working_version());
  };
  if (!plan.live || serves_preferred_version(*plan.live)) return;
  // If the staged CRD prefers a version that is retained, the garbage collector can switch versions
  // without interruption.
  const Phase phase =
      serves_preferred_version(plan.staged_crd) ? Phase::StopServing : Phase::Finish;
  plan.steps.insert(std::ranges::lower_bound(plan.steps, phase, {}, &Step::phase),
                    {phase, step::WaitForGarbageCollector{}});
}

void remove_dry_run_steps(Plan& plan) {
  const auto first = std::ranges::find_if(plan.steps, [](const Step& step) {
    return step.phase == Phase::Prepare && std::holds_alternative<step::PatchVersions>(step.action);
  });
  plan.steps.erase(first, std::ranges::find_if(first, plan.steps.end(), [](const Step& step) {
                     return step.phase != Phase::Prepare;
                   }));
}

void remove_unneeded_object_steps(Plan& plan, std::size_t object_count, std::size_t write_count) {
  if (plan.has_pause() && object_count == 0) remove_dry_run_steps(plan);
  if (plan.find_step<step::MigrateObjects>() == nullptr || write_count > 0 ||
      plan.action == Action::Reverse ||
      plan.get_selection().content != ObjectSelection::Content::None ||
      plan.changes_storage_version_with_webhook() ||
      std::ranges::contains(plan.steps, Phase::StopServing, &Step::phase)) {
    return;
  }
  std::erase_if(plan.steps, [](const Step& step) { return step.phase <= Phase::Migrate; });
  plan.staged_crd = plan.final_crd;
  plan.action = plan.action == Action::Migrate ? Action::None : Action::Update;
}

void add_webhook_policy_steps(Plan& plan, bool installs_policy) {
  const bool needs_policy =
      plan.final_crd.has_conversion_webhook() && plan.final_crd.get_version_names().size() > 1;
  const bool had_webhook = plan.live && plan.live->has_conversion_webhook();
  const auto insert_before_migration = [&](Step::Action action) {
    plan.steps.insert(
        std::ranges::find_if(plan.steps,
                             [](const Step& step) { return step.phase != Phase::Prepare; }),
        {Phase::Migrate, std::move(action)});
  };
  // The admission policy denies the annotation that a client-side conversion writes.
  if (had_webhook && plan.has_pause()) insert_before_migration(step::DeleteWebhookPolicy{});
  if (needs_policy && installs_policy) {
    if (plan.has_pause()) {
      plan.add_steps(Phase::Finish, step::ApplyWebhookPolicy{});
    } else {
      insert_before_migration(step::ApplyWebhookPolicy{});
    }
  } else if (had_webhook && !needs_policy && !plan.has_pause() && !plan.steps.empty()) {
    // The policy is deleted before the final CRD is written, because a resumed run could not
    // distinguish that CRD from one that never had a policy.
    plan.steps.insert(std::ranges::find(plan.steps, Phase::Finish, &Step::phase),
                      {Phase::Finish, step::DeleteWebhookPolicy{}});
  }
}

}  // namespace crdsmith::rollout
