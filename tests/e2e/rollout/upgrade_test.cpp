#include <csignal>
#include <thread>

#include "e2e/cluster_test.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

class Upgrade : public ClusterTest {
 protected:
  void expect_finished_upgrade(int objects) const {
    const schema::Crd live = widgets_.get_live_crd();
    EXPECT_THAT(live.get_version_names(), ElementsAre("v1"));
    EXPECT_THAT(live.get_stored_versions(), ElementsAre("v1"));
    EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", objects}}));
    EXPECT_THAT(run_upgrade(final_), ExitsWithOutput(0, "unchanged"));
  }

  const Value first_ = widgets_.build_crd({{"v1alpha1"}}, "v1alpha1");
  const Value final_ = widgets_.build_crd({{"v1"}}, "v1");
};

TEST_F(Upgrade, PrintsAPlanAndRemovesADroppedVersion) {
  run_kubectl({"apply", "-f", save_document(first_)});
  run_kubectl({"wait", "--for=condition=Established", "-f", save_document(first_)});
  widgets_.apply_widgets("v1alpha1", 3);
  const std::vector<std::string> before = get_resource_versions();
  EXPECT_EQ(
      run_upgrade(final_, {"--dry-run"}).out, "Plan:\n  upgrade " + widgets_.get_crd_name() + R"(
    1. serve v1, and switch storage from v1alpha1 to v1
    2. migrate 3 objects to v1
    3. trim storedVersions to v1
    4. stop serving v1alpha1
    5. remove v1alpha1 from the CRD
    not verified: admission of the objects once they are converted to v1
    api: v1alpha1: the version is removed (3 objects: default/w0, default/w1, default/w2)
)" + widgets_.get_crd_name() + " would be upgraded: 3 of 3 objects would be rewritten (dry run)\n");
  EXPECT_EQ(get_resource_versions(), before);

  const ProgramOutput output = run_upgrade(final_, {"-o", "json"});
  EXPECT_THAT(output, ExitsWithOutput(0, "Plan:"));
  EXPECT_EQ(output.parse_stdout()["crds"].items()[0]["rewritten"], Value(3));
  expect_finished_upgrade(3);
  EXPECT_EQ(widgets_.apply_object("v1", "w0", "{color: red}")["spec"], from_yaml("color: red"));
}

TEST_F(Upgrade, DoesNotTrustAStoredVersionsThatWasTrimmedTooSoon) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
  widgets_.apply_widgets("v1", 3);
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  widgets_.set_stored_versions({"v1"});
  EXPECT_THAT(run_upgrade(final_), ExitsWith(0));
  expect_finished_upgrade(3);
}

TEST_F(Upgrade, KeepsTheOldVersionWhileAnObjectIsDenied) {
  widgets_.install_crd(first_);
  widgets_.apply_widgets("v1alpha1", 3);
  std::atomic<bool> denies = true;
  const AdmissionWebhook validating_webhook(
      plane_, widgets_, "Validating", [&](const Value& request) {
        // The webhook denies only the real write, so no dry run can predict the denial.
        return denies && request["name"].text() == "w1" && !request["dryRun"].is_true()
                   ? from_yaml("{allowed: false, status: {message: frozen}}")
                   : Value();
      });
  EXPECT_THAT(run_upgrade(final_), ExitsWithOutput(3, "frozen"));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 2}, {"v1alpha1", 1}}));
  EXPECT_THAT(widgets_.get_live_crd().get_served_versions(), ElementsAre("v1", "v1alpha1"));

  denies = false;
  EXPECT_THAT(run_upgrade(final_), ExitsWithOutput(0, "1 of 3 objects rewritten"));
  expect_finished_upgrade(3);
}

// An admission denial stops the upgrade in its first stage.
TEST_F(Upgrade, AConcurrentWriteOfANewFieldPreservesFieldManagers) {
  const std::string item = "name: {type: string}";
  const auto routes = [](const std::string& fields) {
    return "routes: {type: array, items: {type: object, properties: {" + fields + "}}}";
  };
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1", routes(item)}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{routes: [{name: web}]}");
  const Value next = widgets_.build_crd(
      {{"v1", routes(item + ", weight: {type: integer, default: 1}") +
                  ", tier: {type: string, x-kubernetes-validations: [{rule: \"self != "
                  "''\"}]}"}},
      "v1");
  std::atomic<bool> denies = true;
  const AdmissionWebhook validating_webhook(
      plane_, widgets_, "Validating", [&](const Value& request) {
        return denies && !request["dryRun"].is_true() &&
                       request["options"]["fieldManager"].text().starts_with("crdsmith")
                   ? from_yaml("{allowed: false}")
                   : Value();
      });
  ASSERT_THAT(run_upgrade(next), ExitsWith(3));
  EXPECT_THAT(
      describe_managed_fields(widgets_.patch_object("v1", "a", "{spec: {tier: gold}}", "bob")),
      ElementsAre("alice Apply v1alpha1", "bob Update v1"));

  // The rules file describes the old version as it was released.
  denies = false;
  const std::string rules = files_.write_file("rules.yaml", R"(apiVersion: crdsmith/v1
kind: Rules
versions:
  - {from: v1alpha1, to: v1, steps: [add: {path: spec.tier}, add: {path: "spec.routes[*].weight"}]}
crd: )" + widgets_.get_crd_name());
  EXPECT_THAT(run_upgrade(next, {"--dry-run", "--rules", rules}), ExitsWith(0));
  EXPECT_THAT(run_upgrade(next), ExitsWith(0));
  const Value done = widgets_.get_object("v1", "a");
  EXPECT_EQ(done["spec"], from_yaml("{tier: gold, routes: [{name: web, weight: 1}]}"));
  EXPECT_THAT(describe_managed_fields(done), ElementsAre("alice Apply v1", "bob Update v1"));
}

TEST_F(Upgrade, LosesNoWriteOfAConcurrentControllerOfTheOldVersion) {
  constexpr int kObjectCount = 20;
  widgets_.install_crd(first_);
  widgets_.apply_widgets("v1alpha1", kObjectCount);
  std::map<std::string, std::string> acknowledged;
  {
    const std::jthread controller([&](const std::stop_token& stop) {
      for (int round = 0; !stop.stop_requested(); ++round) {
        const std::string name = "w" + std::to_string(round % kObjectCount);
        const std::string color = "c" + std::to_string(round);
        if (widgets_
                .try_apply_widget(widgets_.build_object("v1alpha1", name, "color: " + color),
                                  "controller")
                .is_ok()) {
          acknowledged[name] = color;
        }
        std::this_thread::sleep_for(5ms);
      }
    });
    EXPECT_THAT(run_upgrade(final_), ExitsWith(0));
  }
  expect_finished_upgrade(kObjectCount);
  for (const auto& [name, object] : widgets_.get_stored_objects()) {
    EXPECT_EQ(object["spec"], from_yaml("{size: 1, color: " + acknowledged[name] + "}"));
    EXPECT_THAT(describe_managed_fields(object),
                ElementsAre("alice Apply v1", "controller Apply v1"));
  }
}

// Each run is killed after a write to the CRD, and the next run is allowed one more write.
TEST_F(Upgrade, CanBeKilledAfterEveryWriteToTheCrd) {
  widgets_.install_crd(first_);
  widgets_.apply_widgets("v1alpha1", 3);
  int kill_count = 0;
  for (int allowed = 1; true; ++kill_count) {
    ASSERT_LT(kill_count, 20);
    std::atomic<pid_t> process_id = 0;
    std::atomic<int> writes = 0;
    const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
      ServerResponse reply = forward(request);
      if (request.method == "PATCH" && !request.target.contains("dryRun") && ++writes == allowed) {
        kill(process_id, SIGKILL);
      }
      return reply;
    });
    const Value before = widgets_.get_live_crd().get_metadata()["generation"];
    Program program(
        build_command({"upgrade", "-f", save_document(final_), "--settle", "0"}, proxy.get_port()));
    process_id = program.get_pid();
    const ProgramOutput output = program.wait_for_exit();
    for (const auto& [version, count] : widgets_.count_stored_versions()) {
      ASSERT_THAT(widgets_.get_live_crd().get_stored_versions(), ::testing::Contains(version));
    }
    if (output.code != 128 + SIGKILL) {
      ASSERT_THAT(output, ExitsWith(0));
      break;
    }
    allowed = widgets_.get_live_crd().get_metadata()["generation"] == before ? allowed + 1 : 1;
  }
  EXPECT_GE(kill_count, 6);
  expect_finished_upgrade(3);
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["w0"]),
              ElementsAre("alice Apply v1"));
}

TEST_F(Upgrade, StopsServingAVersionOnlyAfterItsObjectsAreMigrated) {
  widgets_.install_crd(first_);
  widgets_.apply_widgets("v1alpha1", 2);
  const Value deprecating = widgets_.build_crd(
      {{.name = "v1alpha1", .served = false}, {"v1", "size: {type: integer}"}}, "v1");
  EXPECT_THAT(run_upgrade(deprecating), ExitsWith(0));
  EXPECT_THAT(widgets_.get_live_crd().get_served_versions(), ElementsAre("v1"));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 2}}));
  EXPECT_THAT(run_upgrade(deprecating), ExitsWithOutput(0, "unchanged"));
}

}  // namespace
}  // namespace crdsmith::testing
