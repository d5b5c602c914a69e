#include <fmt/format.h>

#include <array>
#include <mutex>
#include <ranges>

#include "e2e/cluster_test.hpp"
#include "support/cluster/dependent.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

// Returns the field sets in the managedFields of `object`, keyed by field manager and operation.
Value get_field_sets(const Value& object) {
  Value sets;
  for (const Value& entry : object["metadata"]["managedFields"].items()) {
    sets.ensure(entry["manager"].text() + " " + entry["operation"].text()) = entry["fieldsV1"];
  }
  return sets;
}

class Dependents : public ClusterTest {
 protected:
  Dependents() { widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1")); }

  std::string make_name(const std::string& suffix) const {
    return widgets_.get_group() + "-" + suffix;
  }
  Value add_owner(const std::string& name = "a") const {
    return widgets_.apply_object("v1alpha1", name, "{color: red}");
  }

  const Value final_ = widgets_.build_crd({{"v1"}}, "v1");
};

TEST_F(Dependents, UpgradeMovesReferencesOfAnyKindAndKeepsTheirFieldManagers) {
  const Value owner = add_owner();
  const Dependent created(plane_, "secrets", make_name("created"), {owner});
  const Dependent applied(plane_, "configmaps", make_name("applied"), {owner},
                          Dependent::Write::Apply);
  Value child = widgets_.build_object("v1alpha1", "child", "{size: 1}");
  child.ensure("metadata").ensure("ownerReferences").append(make_owner_reference(owner));
  ASSERT_TRUE(widgets_.try_apply_widget(child, "operator").is_ok());
  const std::array before = {created.get_object(), applied.get_object(),
                             widgets_.get_object("v1alpha1", "child")};

  EXPECT_THAT(run_upgrade(final_, {"--dry-run"}),
              ExitsWithOutput(0, "point the ownerReferences of 3 dependents at v1"));
  EXPECT_EQ(created.get_object(), before[0]);
  EXPECT_THAT(run_upgrade(final_), ExitsWithOutput(0, "3 dependents updated"));
  const std::array after = {created.get_object(), applied.get_object(),
                            widgets_.get_object("v1", "child")};
  for (const auto& [old_object, new_object] : std::views::zip(before, after)) {
    EXPECT_EQ(new_object["metadata"]["ownerReferences"],
              Value::list({make_owner_reference(widgets_.get_object("v1", "a"))}));
    EXPECT_EQ(get_field_sets(new_object), get_field_sets(old_object));
    EXPECT_EQ(new_object["data"], old_object["data"]);
  }
}

TEST_F(Dependents, AReferenceThatIsWrittenDuringTheUpgradeIsMovedToo) {
  const Value owner = add_owner();
  std::optional<Dependent> late;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (!request.target.contains("dryRun") && request.body.contains(R"("served":false)") && !late) {
      late.emplace(plane_, "secrets", make_name("late"), std::vector{owner});
    }
    return forward(request);
  });
  ASSERT_THAT(run_upgrade(final_, {}, proxy.get_port()), ExitsWith(0));
  EXPECT_EQ(late.transform(&Dependent::get_owner_versions), std::vector<std::string>{"v1"});
}

TEST_F(Dependents, TheScanReadsMetadataAndDoesNotRepeatForEachCrd) {
  add_owner();
  const std::string gadgets =
      save_document(make_crd(widgets_.get_group(), "Gadget", {{"v1alpha1"}}, "v1alpha1"));
  ASSERT_THAT(run_crdsmith({"apply", "-f", gadgets}), ExitsWith(0));
  std::atomic<int> list_count = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.target.starts_with("/api/v1/secrets") && !request.target.contains("continue")) {
      ++list_count;
      EXPECT_THAT(request.headers.at("accept"), HasSubstr("PartialObjectMetadataList"));
    }
    return forward(request);
  });
  ASSERT_THAT(run_upgrade(widgets_.build_crd(both_versions_, "v1"), {}, proxy.get_port()),
              ExitsWith(0));
  EXPECT_EQ(list_count, 0);
  ASSERT_THAT(
      run_upgrade(final_,
                  {"-f", save_document(make_crd(widgets_.get_group(), "Gadget", {{"v1"}}, "v1"))},
                  proxy.get_port()),
      ExitsWith(0));
  // crdsmith scans for dependents once before the first write, and once after the old versions stop
  // being served.
  EXPECT_EQ(list_count, 2);
}

TEST_F(Dependents, AForbiddenScanIsRefusedUnlessItIsRestrictedOrDisabled) {
  const Dependent dependent(plane_, "configmaps", make_name("a"), {add_owner()});
  const std::string user = create_user(R"(
- {apiGroups: ["*"], resources: [customresourcedefinitions, customresourcedefinitions/status, widgets], verbs: ["*"]}
- {apiGroups: [""], resources: [configmaps], verbs: [get, list]})");
  const auto upgrade_with = [&](const std::vector<std::string>& extra) {
    return [&, extra](std::vector<std::string> flags) {
      flags.push_back(user);
      flags.append_range(extra);
      return run_upgrade(final_, flags);
    };
  };
  expect_refusal(upgrade_with({}), "the permission to list is missing");
  expect_refusal(upgrade_with({"--dependents=cm"}), R"(cannot patch resource "configmaps")");
  EXPECT_THAT(upgrade_with({"--dependents=confimaps"})({}),
              ExitsWithOutput(2, "no type confimaps"));
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name(), user}),
              ExitsWithOutput(0, "cannot be checked"));
  ASSERT_THAT(upgrade_with({"--dependents=none"})({}), ExitsWith(0));
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1alpha1"));

  const ProgramOutput status =
      run_crdsmith({"status", widgets_.get_crd_name(), "--check", "-o", "json"});
  EXPECT_THAT(status, ExitsWith(1));
  EXPECT_EQ(status.parse_stdout()["crds"].items()[0]["blockers"],
            from_yaml("v1alpha1: [it is named by 1 ownerReference]"));
  EXPECT_THAT(run_migrate({user}), ExitsWithOutput(0, "cannot be checked"));
  EXPECT_THAT(run_migrate(), ExitsWithOutput(0, "1 dependent updated"));
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1"));
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name(), "--check"}), ExitsWith(0));
}

TEST_F(Dependents, ApplyDoesNotStopServingAVersionThatAReferenceNames) {
  const Dependent dependent(plane_, "secrets", make_name("a"), {add_owner()});
  const Value unserved = widgets_.build_crd({{.name = "v1alpha1", .served = false}, {"v1"}}, "v1");
  expect_refusal([&](const std::vector<std::string>& flags) { return run_apply(unserved, flags); },
                 "ownerReferences of 1 dependent (secrets)");
  EXPECT_THAT(run_upgrade(unserved), ExitsWith(0));
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1"));
}

TEST_F(Dependents, AnAdmissionDenialOfADependentIsDetectedBeforeAnyWrite) {
  const std::string name = make_name("frozen");
  const Dependent dependent(plane_, "configmaps", name, {add_owner()});
  const AdmissionPolicy policy(
      plane_, "Validating", "", "configmaps",
      fmt::format(
          R"(validations: [{{expression: "object.metadata.name != '{}'", message: it is frozen}}])",
          name));
  wait_until("the policy", [&] { return run_upgrade(final_, {"--dry-run"}).code == 1; });
  expect_refusal([&](const std::vector<std::string>& flags) { return run_upgrade(final_, flags); },
                 "it is frozen");
}

using GarbageCollector = ClusterTest;

// Each ConfigMap has a second ownerReference. Deleting that second owner makes the garbage
// collector look up the Widget while the discovery cache still contains the old version.
TEST_F(GarbageCollector, NeverTreatsALiveOwnerAsDeletedAndCascadesAfterwards) {
  const Widgets paused(plane_, "paused." + widgets_.get_group());
  std::vector<Dependent> second_owners;
  std::vector<Dependent> dependents;
  for (const Widgets* widgets : {&paused, &std::as_const(widgets_)}) {
    widgets->install_crd(widgets->build_crd({{"v1alpha1"}}, "v1alpha1"));
    const Value owner = widgets->apply_object("v1alpha1", "a", "{color: red}");
    second_owners.emplace_back(plane_, "secrets", widgets->get_group(), std::vector<Value>());
    dependents.emplace_back(plane_, "configmaps", widgets->get_group(),
                            std::vector{owner, second_owners.back().get_object()});
  }
  const auto collector = plane_.start_garbage_collector();
  const auto wait_for_collector = [&](const std::string& name) {
    const Dependent owner(plane_, "secrets", name + widgets_.get_group(), {});
    const Dependent orphan(plane_, "configmaps", name + widgets_.get_group(), {owner.get_object()});
    owner.delete_object();
    wait_until("the garbage collector", [&] { return orphan.get_object().is_null(); }, 2min);
  };
  wait_for_collector("start");

  Value converted = make_color_move_crd(paused.get_group(), "v1");
  converted.ensure("spec").ensure("versions") =
      Value::list({schema::Crd(converted).get_version("v1")});
  std::once_flag once;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (is_object_write(request) && request.target.contains("crdsmith-converting")) {
      std::call_once(once, [&] {
        second_owners[0].delete_object();
        wait_for_collector("pause");
      });
    }
    return forward(request);
  });
  // Without --settle, the run also waits for the garbage collector to discover the new versions.
  ASSERT_THAT(
      run_crdsmith(
          {"upgrade", "-f", save_document(converted), "-f",
           save_document(widgets_.build_crd({{"v1"}}, "v1")), "--backup", files_.get_path("backup"),
           "--rules", files_.write_file("rules.yaml", format_color_move_rules(paused.get_group()))},
          proxy.get_port()),
      ExitsWith(0));
  second_owners[1].delete_object();

  // The garbage collector removes the ownerReference to the deleted object after it has looked up
  // the Widget.
  for (const Dependent& dependent : dependents) {
    wait_until(
        "the collector to find the Widget",
        [&] { return dependent.get_owner_versions().size() < 2; }, 3min);
    EXPECT_EQ(dependent.get_object()["metadata"]["ownerReferences"].items().size(), 1);
  }
  paused.delete_object("v1", "a");
  widgets_.delete_object("v1", "a");
  for (const Dependent& dependent : dependents) {
    wait_until("the cascade", [&] { return dependent.get_object().is_null(); });
  }
}

}  // namespace
}  // namespace crdsmith::testing
