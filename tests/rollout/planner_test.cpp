#include "rollout/plan/planner.hpp"

#include <gmock/gmock.h>

#include "rollout/fake_cluster.hpp"
#include "rollout/plan/adjustments.hpp"
#include "rollout/plan/description.hpp"
#include "rollout/plan/reversal.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using namespace rollout;

rules::RuleFile make_rules(const std::string& target) {
  return value_or_throw(rules::RuleFile::read({"rules.yaml", from_yaml(R"(
apiVersion: crdsmith/v1
kind: Rules
crd: widgets.example.com
versions: [{from: v1alpha1, to: v1, steps: [rename: {from: spec.color, to: )" +
                                                                       target + "}]}]")}));
}

PlanInput make_input(const schema::Crd& live, const schema::Crd& next,
                     const ObjectCounts& counts = {2}) {
  Value manifest = next.get_document();
  manifest.erase("status");
  return {.live = live,
          .count_objects = [counts]() -> Result<ObjectCounts> { return counts; },
          .desired = {schema::Crd(std::move(manifest)), "crd.yaml", "crdsmith"},
          .dry_run = {.outcome = next, .has_changes = live.get_spec() != next.get_spec()}};
}

std::vector<std::string> describe_plan(const Plan& plan) {
  return describe_steps(plan, {.object_count = 2, .dependent_count = 1});
}

class Planner : public ::testing::Test {
 protected:
  schema::Crd make_paused_crd() const {
    PlanInput input = make_input(old_, renamed_);
    input.rules = &rules_;
    Value document = value_or_throw(plan_upgrade(input)).staged_crd.get_document();
    document.ensure("status") = make_live_crd({}, "", {"v1alpha1", "v1"}).get_document()["status"];
    return schema::Crd(std::move(document));
  }

  const schema::Crd old_ = make_live_crd({{"v1alpha1"}}, "v1alpha1");
  const schema::Crd new_ = make_live_crd({{"v1"}}, "v1");
  const schema::Crd renamed_ =
      make_live_crd({{"v1", "size: {type: integer}, colour: {type: string}"}}, "v1");
  const rules::RuleFile rules_ = make_rules("spec.colour");
};

TEST_F(Planner, AnUnchangedCrdHasNoStep) {
  EXPECT_THAT(value_or_throw(plan_apply(make_input(new_, new_))).steps, IsEmpty());
  EXPECT_THAT(value_or_throw(plan_upgrade(make_input(new_, new_))).steps, IsEmpty());
}

TEST_F(Planner, AVersionIsRemovedOnlyAfterObjectsAndReferencesHaveLeftIt) {
  const Plan plan = value_or_throw(plan_upgrade(make_input(old_, new_)));
  EXPECT_THAT(
      describe_plan(plan),
      ElementsAre("serve v1, and switch storage from v1alpha1 to v1", "migrate 2 objects to v1",
                  "trim storedVersions to v1", "point the ownerReferences of 1 dependent at v1",
                  "stop serving v1alpha1", "remove v1alpha1 from the CRD"));
  EXPECT_TRUE(std::ranges::is_sorted(plan.steps, {}, &Step::phase));
}

TEST_F(Planner, AWebhookIsVerifiedInThePhaseThatCanBeUndone) {
  const Plan plan = value_or_throw(plan_upgrade(
      make_input(old_, copy_crd_with_webhook(make_live_crd({{"v1alpha1"}, {"v1"}}, "v1")))));
  EXPECT_THAT(
      describe_plan(plan),
      ElementsAre("serve v1", "read every object through the webhook as v1",
                  "switch storage from v1alpha1 to v1", "check that the webhook loses no field",
                  "migrate 2 objects to v1", "trim storedVersions to v1"));
  for (const Step& step : plan.steps) {
    EXPECT_EQ(step.phase == Phase::Migrate,
              std::holds_alternative<step::MigrateObjects>(step.action));
  }
  const Plan undo = value_or_throw(plan_undo(plan, plan.staged_crd, 7));
  EXPECT_EQ(undo.get_selection().min_revision, 7);
  EXPECT_THAT(undo.versions_to_remove, ElementsAre("v1"));
  EXPECT_EQ(std::get<step::RestoreCrd>(undo.steps.back().action).original.get_document(),
            old_.get_document());
}

TEST_F(Planner, ReferencesNameAVersionThatIsNeverServedThroughoutThePause) {
  PlanInput input = make_input(old_, renamed_);
  input.rules = &rules_;
  EXPECT_THAT(describe_plan(value_or_throw(plan_upgrade(input))),
              ElementsAre("serve crdsmith-trial", "send the converted objects as dry runs",
                          "point the ownerReferences of 1 dependent at crdsmith-paused",
                          HasSubstr("pause the API"), "back up 2 objects",
                          HasSubstr("convert 2 objects to v1"), "trim storedVersions to v1",
                          "serve v1, and stop serving crdsmith-converting",
                          "point the ownerReferences of 1 dependent at v1",
                          "remove v1alpha1, crdsmith-converting from the CRD"));
}

TEST_F(Planner, APauseResumesOnlyWithItsOwnRulesAndReversesWithout) {
  PlanInput input = make_input(make_paused_crd(), renamed_);
  EXPECT_THAT(plan_upgrade(input).error().message,
              HasSubstr("part way through a conversion to v1"));
  EXPECT_EQ(value_or_throw(plan_reversal(input)).final_crd.get_spec(), old_.get_spec());
  input.rules = &rules_;
  EXPECT_TRUE(value_or_throw(plan_upgrade(input)).has_pause());

  const rules::RuleFile other_rules = make_rules("spec.shade");
  input = make_input(input.live,
                     make_live_crd({{"v1", "size: {type: integer}, shade: {type: string}"}}, "v1"));
  input.rules = &other_rules;
  EXPECT_THAT(plan_upgrade(input).error().message, HasSubstr("the conversion steps differ"));
}

TEST_F(Planner, ApplyRemovesOnlyAVersionThatNothingUses) {
  EXPECT_THAT(plan_apply(make_input(old_, new_)).error().message,
              HasSubstr("objects may be stored"));
  const schema::Crd both = make_live_crd({{"v1alpha1"}, {"v1"}}, "v1");
  EXPECT_THAT(plan_apply(make_input(both, new_, {1, {{"v1alpha1", 1}}})).error().message,
              HasSubstr("1 managedFields entry"));
  const Plan plan = value_or_throw(plan_apply(make_input(both, new_)));
  EXPECT_TRUE(plan.references.has_value());
  EXPECT_EQ(plan.find_step<step::MoveOwnerReferences>(), nullptr);
}

TEST_F(Planner, AFailedStorageVersionMigrationMakesEveryObjectUnmigrated) {
  Value document = make_live_crd({{"v1alpha1"}, {"v1"}}, "v1").get_document();
  EXPECT_EQ(value_or_throw(plan_migration(make_input(schema::Crd(document), new_), false)).action,
            Action::None);
  document.ensure("status")
      .ensure("conditions")
      .append(from_yaml("{type: StorageMigrating, reason: MigrationFailed}"));
  EXPECT_EQ(value_or_throw(plan_migration(make_input(schema::Crd(document), new_), false))
                .get_selection()
                .content,
            ObjectSelection::Content::Unmigrated);
}

TEST_F(Planner, AChangeOfListTypeWritesObjectsOnlyIfOneIsAffected) {
  const auto make_crd_with = [](const std::string& type) {
    return make_live_crd(
        {{"v1",
          "tags: {type: array, items: {type: string}, x-kubernetes-list-type: " + type + "}"}},
        "v1");
  };
  EXPECT_TRUE(value_or_throw(plan_apply(make_input(make_crd_with("set"), make_crd_with("atomic"))))
                  .list_type_changes.is_null());
  Plan plan = value_or_throw(plan_apply(make_input(make_crd_with("atomic"), make_crd_with("set"))));
  EXPECT_EQ(plan.list_type_changes, from_yaml("v1: {spec.tags: {x-kubernetes-list-type: atomic}}"));
  remove_unneeded_object_steps(plan, 2, 1);
  EXPECT_NE(plan.find_step<step::MigrateObjects>(), nullptr);
  remove_unneeded_object_steps(plan, 2, 0);
  EXPECT_EQ(plan.find_step<step::MigrateObjects>(), nullptr);
}

}  // namespace
}  // namespace crdsmith::testing
