#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "e2e/cluster_test.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;
using rollout::kPauseVersion;

constexpr const char* kOldFields = R"(
  color: {type: string}, size: {type: integer}, port: {type: string}, legacy: {type: string},
  level: {type: string, enum: [low, high]}, tier: {type: string, default: basic},
  tags: {type: array, items: {type: string}},
  env: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
        items: {type: object, required: [name, value],
                properties: {name: {type: string}, value: {type: string}}}},
  peers: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
          items: {type: object, required: [name],
                  properties: {name: {type: string}, ip: {type: string}}}})";

constexpr const char* kNewFields = R"(
  paint: {type: object, required: [color], properties: {color: {type: string}}},
  size: {type: integer, x-kubernetes-validations: [{rule: self < 10, message: too big}]},
  port: {type: integer, x-kubernetes-validations: [{rule: self == oldSelf}]},
  level: {type: string, enum: [high, max]}, plan: {type: string, default: free},
  replicas: {type: integer, default: 1}, env: {type: object, additionalProperties: {type: string}},
  tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
  peers: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
          items: {type: object, required: [name],
                  properties: {name: {type: string}, address: {type: string}}}})";

// If an object were converted twice, its spec.level would change from "low" to "max".
constexpr const char* kSteps = R"(
      - rename: {from: spec.color, to: spec.paint.color}
      - rename: {from: spec.tier, to: spec.plan}
      - rename: {from: "spec.peers[*].ip", to: "spec.peers[*].address"}
      - rename: {from: status.phase, to: status.state}
      - renameValues: {path: spec.level, values: {low: high, high: max}}
      - changeType: {path: spec.port}
      - listToMap: {path: spec.env, key: name, value: value}
      - add: {path: spec.replicas}
      - remove: {path: spec.legacy}
)";

constexpr const char* kAlicesNewSpec =
    "{paint: {color: red}, tags: [a], peers: [{name: a, address: one}]}";
constexpr const char* kBobsNewSpec =
    "{level: high, port: 80, env: {k: v}, peers: [{name: b, address: two}]}";

// Tests upgrades with conversion steps and no webhook.
class Reshape : public ClusterTest {
 protected:
  Reshape() {
    Value& properties = get_root_schema(final_).ensure("properties");
    properties.ensure("spec").ensure("required") = from_yaml("[paint]");
    properties.ensure("status") = from_yaml("{type: object, properties: {state: {type: string}}}");
    widgets_.install_crd(widgets_.build_crd({old_}, "v1alpha1"));
  }

  void add_widget(const std::string& name) const {
    widgets_.apply_object("v1alpha1", name, "{color: red, tags: [a], peers: [{name: a, ip: one}]}");
    widgets_.apply_object(
        "v1alpha1", name,
        "{level: low, port: '80', env: [{name: k, value: v}], peers: [{name: b, ip: two}]}", "bob");
    widgets_.patch_object("v1alpha1", name, "status: {phase: Ready}", "controller", "status");
  }

  std::vector<std::string> build_flags(std::vector<std::string> extra = {}) const {
    extra.insert(extra.end(), {"--rules", rules_, "--backup", backup_});
    return extra;
  }

  // Runs the upgrade, and kills it after the first request for which `is_fatal` returns true.
  ProgramOutput run_upgrade_until_killed(
      const std::function<bool(const ServerRequest&)>& is_fatal) const {
    return run_command_until_killed(build_flags({"upgrade", "-f", save_document(final_), "--settle",
                                                 "0", "--concurrency", "1"}),
                                    is_fatal);
  }

  void expect_converted_objects(const std::string& name) const {
    const Value stored = widgets_.get_stored_objects()[name];
    EXPECT_EQ(stored["spec"], from_yaml(R"(
{paint: {color: red}, level: high, port: 80, plan: basic, replicas: 1, tags: [a], env: {k: v},
 peers: [{name: a, address: one}, {name: b, address: two}]})"));
    EXPECT_EQ(stored["status"], from_yaml("state: Ready"));
    EXPECT_EQ(stored.find(rollout::kShapeField), nullptr);
    EXPECT_THAT(to_json(stored), Not(HasSubstr("crdsmith")));

    const auto conflicts = [&](std::string_view spec) {
      return widgets_.try_apply_widget(widgets_.build_object("v1", name, spec), "carol")
          .get_message();
    };
    EXPECT_THAT(conflicts("paint: {color: blue}"), HasSubstr("conflict with \"alice\""));
    EXPECT_THAT(conflicts("peers: [{name: a, address: x}]"), HasSubstr("conflict with \"alice\""));
    for (const char* spec :
         {"level: max", "port: 81", "env: {k: x}", "peers: [{name: b, address: x}]"}) {
      EXPECT_THAT(conflicts(spec), HasSubstr("conflict with \"bob\"")) << spec;
    }
    EXPECT_THAT(to_json(stored["metadata"]), HasSubstr(R"("f:state":{})"));
    EXPECT_EQ(widgets_.apply_object("v1", name, kAlicesNewSpec)["spec"], stored["spec"]);
    EXPECT_EQ(widgets_.apply_object("v1", name, kBobsNewSpec, "bob")["spec"], stored["spec"]);
  }

  void expect_finished_upgrade() const {
    EXPECT_EQ(widgets_.get_live_crd().get_spec()["versions"], final_["spec"]["versions"]);
    EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
    EXPECT_THAT(widgets_.count_stored_versions(), ElementsAre(::testing::Key("v1")));
    EXPECT_THAT(run_upgrade(final_, build_flags()), ExitsWithOutput(0, "unchanged"));
  }

  const Version old_{"v1alpha1", kOldFields};
  Value final_ = widgets_.build_crd({{"v1", kNewFields}}, "v1");
  const std::string backup_ = files_.get_path("backup");
  const std::string rules_ =
      files_.write_file("rules.yaml", fmt::format(R"(
apiVersion: crdsmith/v1
kind: Rules
crd: {}
versions:
  - from: v1alpha1
    to: v1
    steps:{})",
                                                  widgets_.get_crd_name(), kSteps));
};

TEST_F(Reshape, PreservesValuesStatusAndFieldManagersAndBacksUpFirst) {
  add_widget("a");
  Value original = widgets_.get_object("v1alpha1", "a");
  original.ensure("metadata").erase("resourceVersion");
  const std::vector<std::string> before = get_resource_versions();
  EXPECT_THAT(run_upgrade(final_), ExitsWithOutput(1, "pass --rules"));
  EXPECT_THAT(run_upgrade(final_, build_flags({"--dry-run"})),
              ExitsWithOutput(0, "5. convert 1 object to v1 by the rules"));
  EXPECT_EQ(get_resource_versions(), before);
  EXPECT_FALSE(std::filesystem::exists(backup_));

  std::atomic<int> writes = 0;
  EXPECT_THAT(run_upgrade_until_killed([&](const ServerRequest& request) {
                if (is_object_write(request) && ++writes == 1) {
                  EXPECT_EQ(from_yaml(value_or_throw(read_file(backup_))), original);
                }
                return false;
              }),
              ExitsWithOutput(0, "1 of 1 object rewritten"));
  EXPECT_EQ(writes, 2);
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("alice Apply v1", "bob Apply v1", "controller Update v1"));
  expect_finished_upgrade();
  expect_converted_objects("a");
  // A field that a field manager stops applying is removed, as it would be without a conversion.
  EXPECT_EQ(widgets_.apply_object("v1", "a", "paint: {color: blue}")["spec"],
            from_yaml(R"({paint: {color: blue}, level: high, port: 80, plan: basic, replicas: 1,
                     env: {k: v}, peers: [{name: b, address: two}]})"));
}

TEST_F(Reshape, DetectsObjectsThatTheFinalCrdRejectsBeforeAnyWrite) {
  add_widget("a");
  widgets_.apply_object("v1alpha1", "big", "{color: red, size: 10}");
  widgets_.apply_object("v1alpha1", "blank", "{size: 1}");
  widgets_.apply_object("v1alpha1", "duplicates", "{color: red, tags: [a, a]}");
  const std::vector<std::string> before = get_resource_versions();
  for (const char* flag : {"--dry-run", "--allow-data-loss"}) {
    const ProgramOutput output = run_upgrade(final_, build_flags({flag}));
    EXPECT_THAT(output, ExitsWithOutput(1, "3 objects would be invalid"));
    EXPECT_THAT(output.out, HasSubstr("too big"));
    EXPECT_THAT(
        output.out,
        HasSubstr("spec.paint: v1 does not accept it: Required value (1 object: default/blank)"));
    EXPECT_THAT(output.out, HasSubstr("spec.tags[*]: v1 does not accept it: Duplicate"));
  }
  EXPECT_EQ(get_resource_versions(), before);
}

TEST_F(Reshape, ReportsARemovedFieldAndKeepsItInTheAnnotation) {
  widgets_.apply_object("v1alpha1", "a", "{color: red, legacy: precious}");
  const std::string finding = "spec.legacy: v1 cannot represent it";
  EXPECT_THAT(run_upgrade(final_, build_flags({"--dry-run"})), ExitsWithOutput(0, finding));
  EXPECT_THAT(run_upgrade(final_, build_flags()), ExitsWithOutput(0, finding));
  EXPECT_THAT(widgets_.get_object("v1", "a")["metadata"]["annotations"]["crdsmith/kept"].text(),
              HasSubstr("precious"));
}

TEST_F(Reshape, AValueThatNoStepCanConvertCountsAsALoss) {
  widgets_.apply_object("v1alpha1", "a", "{color: red, port: http}");
  const std::vector<std::string> before = get_resource_versions();
  EXPECT_THAT(run_upgrade(final_, build_flags()),
              ExitsWithOutput(1, "spec.port: v1 has this field, but the rules cannot"));
  EXPECT_EQ(get_resource_versions(), before);
  EXPECT_THAT(run_upgrade(final_, build_flags({"--allow-data-loss"})), ExitsWith(0));
  EXPECT_EQ(from_yaml(value_or_throw(read_file(backup_)))["spec"]["port"], Value("http"));
}

TEST_F(Reshape, RefusesToServeBothSchemasOrToMigrateWithoutAWebhook) {
  add_widget("a");
  Value both = final_;
  both.ensure("spec")
      .ensure("versions")
      .append(widgets_.build_crd({old_}, "v1")["spec"]["versions"].items()[0]);
  EXPECT_THAT(run_upgrade(both, build_flags()),
              ExitsWithOutput(1, "serves v1alpha1 beside v1 with no webhook"));

  // Another client installs the new CRD without a conversion, and an object is created with the new
  // schema.
  widgets_.install_crd(both);
  widgets_.apply_object("v1", "new", "{paint: {color: red}, level: high}");
  EXPECT_THAT(run_migrate({"--rules", rules_}), ExitsWithOutput(1, "run crdsmith upgrade --rules"));
  ASSERT_THAT(run_upgrade(final_, build_flags()), ExitsWith(0));
  expect_converted_objects("a");
  EXPECT_EQ(widgets_.get_object("v1", "new")["spec"]["level"], Value("high"));
}

TEST_F(Reshape, ADenialByAdmissionIsFoundBeforeThePause) {
  add_widget("a");
  const Value before = widgets_.get_live_crd().get_spec();
  const AdmissionWebhook validating_webhook(
      plane_, widgets_, "Validating", [&](const Value& request) {
        return request["object"]["spec"]["color"].is_null()
                   ? from_yaml("{allowed: false, status: {message: needs a color}}")
                   : Value();
      });
  EXPECT_THAT(run_upgrade(final_, build_flags({"--dry-run"})),
              ExitsWithOutput(0, "not verified: admission"));
  EXPECT_THAT(run_upgrade(final_, build_flags()), ExitsWithOutput(1, "needs a color"));
  EXPECT_EQ(widgets_.get_live_crd().get_spec(), before);
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1alpha1"));
}

// Each run is killed after its first write that changes the spec, storedVersions or the object.
TEST_F(Reshape, CanBeKilledAfterEveryWrite) {
  add_widget("a");
  const auto get_state = [&] {
    const schema::Crd crd = widgets_.get_live_crd();
    return Value::list({crd.get_spec(), Value::list_of(crd.get_stored_versions()),
                        widgets_.get_stored_objects()["a"]});
  };
  int kill_count = 0;
  for (; true; ++kill_count) {
    ASSERT_LT(kill_count, 20);
    const Value before = get_state();
    const ProgramOutput output = run_upgrade_until_killed([&](const ServerRequest& request) {
      return request.method != "GET" && get_state() != before;
    });
    if (output.code != 128 + SIGKILL) {
      ASSERT_THAT(output, ExitsWith(0));
      break;
    }
  }
  EXPECT_GE(kill_count, 7);
  expect_finished_upgrade();
  expect_converted_objects("a");
}

TEST_F(Reshape, ToleratesOtherWritersAfterAKillBetweenTheTwoWrites) {
  add_widget("a");
  add_widget("b");
  ASSERT_THAT(run_upgrade_until_killed(is_object_write), ExitsWith(128 + SIGKILL));
  std::map<std::string, Value> stored = widgets_.get_stored_objects();
  ASSERT_NE(stored["a"]["apiVersion"], stored["b"]["apiVersion"]);

  // Typed clients receive 404, and the commands that would treat the objects as converted fail.
  for (const char* version : {"v1alpha1", "v1"}) {
    EXPECT_EQ(widgets_.try_apply_widget(widgets_.build_object(version, "a", "level: high"), "bob")
                  .status_code,
              404);
  }
  for (const ProgramOutput& output : {run_migrate(), run_apply(final_), run_upgrade(final_)}) {
    EXPECT_THAT(output, ExitsWithOutput(1, "part way through a conversion to v1"));
  }
  // The label update also stores the unconverted object as v1.
  run_kubectl({"label", widgets_.get_crd_name(), "--all", "seen=yes"});
  ASSERT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 2}}));

  ASSERT_THAT(run_upgrade(final_, build_flags()), ExitsWithOutput(0, backup_ + ".2"));
  expect_finished_upgrade();
  for (const char* name : {"a", "b"}) {
    EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()[name]),
                ::testing::Contains("kubectl-label Update v1"));
    expect_converted_objects(name);
  }
}

TEST_F(Reshape, AWriteDuringThePauseDoesNotKeepAnApplyFromRemovingAnItem) {
  add_widget("a");
  std::atomic<bool> is_trimmed = false;
  run_upgrade_until_killed([&](const ServerRequest& request) {
    if (!request.target.contains("/status") || request.target.contains("dryRun"))
      return is_trimmed && request.target.contains("/widgets/-");
    widgets_.patch_object(kPauseVersion, "a", "{metadata: {labels: {seen: 'yes'}}}", "janitor");
    is_trimmed = true;
    return false;
  });
  wait_until("v1", [&] {
    return value_or_throw(plane_.get_admin_client().send_request(
                              {.path = widgets_.get_resource("v1").format_path()}))
        .is_ok();
  });
  const Value applied = widgets_.apply_object("v1", "a", "{peers: [{name: c}]}", "bob");
  EXPECT_EQ(applied["spec"]["peers"], from_yaml("[{name: a, address: one}, {name: c}]"));
  EXPECT_THAT(describe_managed_fields(applied),
              ::testing::Contains("janitor Update crdsmith-converting"));
  EXPECT_THAT(run_upgrade(final_, build_flags()), ExitsWith(0));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ::testing::Contains("janitor Update v1"));
}

TEST_F(Reshape, AnObjectWrittenAfterTheChecksIsReportedAndCanBeFixedInThePause) {
  add_widget("a");
  std::once_flag once;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.target.contains("force=true")) {
      std::call_once(once, [&] {
        add_widget("late");
        widgets_.apply_object("v1alpha1", "big", "{color: red, level: low, size: 1}");
      });
    }
    if (request.body.contains("settledAt"))
      widgets_.patch_object(kPauseVersion, "big", "spec: {size: 10}", "admin");
    return forward(request);
  });
  const ProgramOutput output = run_upgrade(final_, build_flags(), proxy.get_port());
  EXPECT_THAT(output, ExitsWithOutput(3, "too big"));
  EXPECT_THAT(output.err, HasSubstr("serves only crdsmith-converting until"));

  widgets_.patch_object(kPauseVersion, "big", "spec: {size: 9, color: blue}", "admin");
  ASSERT_THAT(run_upgrade(final_, build_flags()), ExitsWith(0));
  expect_finished_upgrade();
  expect_converted_objects("late");
  EXPECT_EQ(widgets_.get_object("v1", "big")["spec"],
            from_yaml("{paint: {color: blue}, level: high, size: 9, plan: basic, replicas: 1}"));
  EXPECT_THAT(
      widgets_.try_apply_widget(widgets_.build_object("v1", "big", "paint: {color: red}"), "alice")
          .get_message(),
      HasSubstr("admin"));
}

TEST_F(Reshape, LosesNoWriteOfAConcurrentClientOfTheOldSchema) {
  constexpr int kObjectCount = 20;
  std::map<std::string, std::string> acknowledged;
  add_widget("a");
  {
    const std::jthread client([&](const std::stop_token& stop) {
      for (int round = 0; !stop.stop_requested(); ++round) {
        const std::string name = fmt::format("w{}", round % kObjectCount);
        const std::string spec = fmt::format("{{color: c{}, level: low}}", round);
        if (widgets_.try_apply_widget(widgets_.build_object("v1alpha1", name, spec), "client")
                .is_ok()) {
          acknowledged[name] = fmt::format("c{}", round);
        }
        std::this_thread::sleep_for(5ms);
      }
    });
    EXPECT_THAT(run_upgrade(final_, build_flags()), ExitsWith(0));
  }
  expect_finished_upgrade();
  ASSERT_EQ(acknowledged.size(), kObjectCount);
  std::map<std::string, Value> stored = widgets_.get_stored_objects();
  for (const auto& [name, color] : acknowledged) {
    EXPECT_EQ(stored[name]["spec"]["paint"]["color"], Value(color));
    EXPECT_EQ(stored[name]["spec"]["level"], Value("high"));
    EXPECT_THAT(describe_managed_fields(stored[name]), ElementsAre("client Apply v1"));
  }
}

}  // namespace
}  // namespace crdsmith::testing
