#include <fmt/format.h>

#include <csignal>
#include <mutex>

#include "e2e/cluster_test.hpp"
#include "support/cluster/dependent.hpp"

namespace crdsmith::testing {
namespace {

// Tests an upgrade that was killed during its pause stage, with one of its two objects converted.
class Reversal : public ClusterTest {
 protected:
  Reversal() {
    widgets_.install_crd(widgets_.build_crd(
        {{"v1alpha1", "size: {type: integer}, color: {type: string}"}}, "v1alpha1"));
    for (const char* name : {"a", "b"}) {
      widgets_.apply_object("v1alpha1", name, "{size: 2}");
      widgets_.apply_object("v1alpha1", name, "{color: red}", "bob");
    }
    original_crd_ = widgets_.get_live_crd();
    original_objects_ = widgets_.get_stored_objects();
  }

  std::vector<std::string> make_arguments(int factor,
                                          const std::vector<std::string>& flags = {}) const {
    const Value rules = from_yaml(fmt::format(R"yaml(
apiVersion: crdsmith/v1
kind: Rules
crd: {0}
versions:
  - from: v1alpha1
    to: v1
    steps:
      - rename: {{from: spec.color, to: spec.colour}}
      - cel: {{from: spec.size, to: spec.millis, forward: "self * {1}", backward: "self / {1}"}}
)yaml",
                                              widgets_.get_crd_name(), factor));
    std::vector<std::string> arguments = {
        "upgrade",    "-f",       save_document(final_),    "--rules", save_document(rules),
        "--settle=0", "--backup", files_.get_path("backup")};
    arguments.append_range(flags);
    return arguments;
  }

  void interrupt_upgrade() const {
    ASSERT_THAT(run_command_until_killed(make_arguments(100), is_object_write),
                ExitsWith(128 + SIGKILL));
  }

  // Removes the annotations that record the upgrade. The first release of crdsmith wrote the same
  // CRD without them.
  void remove_recorded_state() const {
    run_kubectl(
        {"annotate", "crd", widgets_.get_crd_name(), "crdsmith/rules-", "crdsmith/upgrade-"});
  }

  void expect_original_state() const {
    const schema::Crd live = widgets_.get_live_crd();
    EXPECT_EQ(live.get_spec(), original_crd_.get_spec());
    EXPECT_TRUE(live.get_metadata()["annotations"].is_null());
    EXPECT_THAT(live.get_stored_versions(), ElementsAre("v1alpha1"));
    for (const auto& [name, original] : original_objects_) {
      Value object = widgets_.get_stored_objects()[name];
      EXPECT_EQ(object["metadata"]["managedFields"], original["metadata"]["managedFields"]);
      object.ensure("metadata") = original["metadata"];
      EXPECT_EQ(object, original);
    }
  }

  void expect_converted_objects(int factor) const {
    for (const char* name : {"a", "b"}) {
      EXPECT_EQ(widgets_.get_stored_objects()[name]["spec"],
                Value::map({{"colour", "red"}, {"millis", 2 * factor}}));
      EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()[name]),
                  ElementsAre("alice Apply v1", "bob Apply v1"));
    }
    EXPECT_TRUE(widgets_.get_live_crd().get_metadata()["annotations"].is_null());
  }

  const Value final_ =
      widgets_.build_crd({{"v1", "millis: {type: integer}, colour: {type: string}"}}, "v1");
  schema::Crd original_crd_;
  std::map<std::string, Value> original_objects_;
};

TEST_F(Reversal, OtherRulesAreRefusedUntilTheUpgradeIsReversed) {
  const Dependent dependent(plane_, "secrets", widgets_.get_group(),
                            {widgets_.get_object("v1alpha1", "a")});
  interrupt_upgrade();
  expect_refusal(
      [&](const std::vector<std::string>& flags) {
        return run_crdsmith(make_arguments(1000, flags));
      },
      "the conversion steps differ");
  EXPECT_THAT(run_upgrade(original_crd_.get_document()), ExitsWithOutput(1, "with --reverse"));

  EXPECT_THAT(run_crdsmith(make_arguments(1000, {"--reverse", "--dry-run"})),
              ExitsWithOutput(0, "would be reversed"));
  ASSERT_THAT(run_crdsmith(make_arguments(1000, {"--reverse"})), ExitsWith(0));
  expect_original_state();
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1alpha1"));
  ASSERT_THAT(run_crdsmith(make_arguments(1000)), ExitsWith(0));
  expect_converted_objects(1000);
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1"));
}

TEST_F(Reversal, AnUpgradeThatStoppedBeforeItsPauseIsFullyReverted) {
  const Dependent dependent(plane_, "secrets", widgets_.get_group(),
                            {widgets_.get_object("v1alpha1", "a")});
  run_command_until_killed(make_arguments(100), [&](const ServerRequest& request) {
    return request.method == "PATCH" &&
           dependent.get_owner_versions() == std::vector<std::string>{"crdsmith-paused"};
  });
  ASSERT_THAT(run_crdsmith(make_arguments(100, {"--reverse"})), ExitsWithOutput(0, "reversed"));
  expect_original_state();
  EXPECT_THAT(dependent.get_owner_versions(), ElementsAre("v1alpha1"));
}

TEST_F(Reversal, TheRecordedRulesFinishTheUpgrade) {
  interrupt_upgrade();
  const std::string rules = run_kubectl({"get", "crd", widgets_.get_crd_name(), "-o",
                                         "jsonpath={.metadata.annotations.crdsmith/rules}"});
  ASSERT_THAT(run_upgrade(final_, {"--rules", files_.write_file("recorded.json", rules), "--backup",
                                   files_.get_path("backup")}),
              ExitsWith(0));
  expect_converted_objects(100);
}

TEST_F(Reversal, APauseOfTheFirstReleaseCanBeFinished) {
  interrupt_upgrade();
  remove_recorded_state();
  ASSERT_THAT(run_crdsmith(make_arguments(100)),
              ExitsWithOutput(0, "not verified: that these are the rules"));
  expect_converted_objects(100);
}

TEST_F(Reversal, APauseOfTheFirstReleaseCanBeReversedThoughEachWriteIsKilled) {
  interrupt_upgrade();
  remove_recorded_state();
  const auto get_state = [&] {
    std::map<std::string, Value> stored = widgets_.get_stored_objects();
    const schema::Crd crd = widgets_.get_live_crd();
    return Value::list(
        {crd.get_spec(), Value::list_of(crd.get_stored_versions()), stored["a"], stored["b"]});
  };
  int kill_count = 0;
  for (; true; ++kill_count) {
    ASSERT_LT(kill_count, 20);
    const Value before = get_state();
    const ProgramOutput output = run_command_until_killed(
        make_arguments(100, {"--reverse", "--dependents=none"}), [&](const ServerRequest& request) {
          return request.method != "GET" && get_state() != before;
        });
    if (output.code == 128 + SIGKILL) continue;
    ASSERT_THAT(output, ExitsWith(0));
    break;
  }
  EXPECT_GE(kill_count, 6);
  expect_original_state();
}

TEST_F(Reversal, AnObjectThatFailsTheChecksUnderThePauseEndsThePause) {
  std::once_flag once;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.target.contains("force=true") && !request.target.contains("dryRun")) {
      std::call_once(
          once, [&] { widgets_.apply_object("v1alpha1", "late", "{size: 9223372036854775807}"); });
    }
    return forward(request);
  });
  EXPECT_THAT(run_crdsmith(make_arguments(100), proxy.get_port()),
              ExitsWithOutput(1, "its changes were undone"));
  expect_original_state();
}

}  // namespace
}  // namespace crdsmith::testing
