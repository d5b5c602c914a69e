#include "conversion/preserved/admission_policy.hpp"

#include <fmt/format.h>

#include "conversion/converter.hpp"
#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing {
namespace {

using conversion::kPreservedDataAnnotation;

MATCHER(IsAccepted, "") {
  *result_listener << arg.get_message();
  return arg.is_ok();
}

MATCHER(IsDenied, "") {
  *result_listener << arg.status_code << " " << arg.get_message();
  return arg.status_code == client::ApiResponse::kInvalid &&
         arg.get_message().contains("is read-only");
}

// Only v1 has spec.tier, spec.note, spec.ports[*].protocol and status.approved. Only v1alpha1 has
// spec.legacy and spec.ports[*].weight.
Value build_tiered_crd(const std::string& group, const std::string& storage) {
  const auto format_fields = [](std::string_view own, std::string_view in_port) {
    return fmt::format(
        "size: {{type: integer}}, {}, ports: {{type: array, items: {{type: object, "
        "properties: {{port: {{type: integer}}, host: {{type: string}}, {}}}}}}}",
        own, in_port);
  };
  Value crd = make_crd(
      group, "Widget",
      {{"v1alpha1", format_fields("legacy: {type: string}", "weight: {type: integer}")},
       {"v1", format_fields("note: {type: string}, tier: {type: string, enum: [gold, silver], "
                            "x-kubernetes-validations: [rule: self == oldSelf]}",
                            "protocol: {type: string, default: TCP}")}},
      storage);
  Value& schema = crd.ensure("spec").ensure("versions").items()[1].ensure("schema");
  Value& status = schema.ensure("openAPIV3Schema").ensure("properties").ensure("status");
  status.ensure("properties").ensure("approved") = from_yaml("{type: boolean}");
  return crd;
}

std::string build_tiered_rules(const std::string& group) {
  return fmt::format(R"(apiVersion: crdsmith/v1
kind: Rules
crd: widgets.{}
versions:
  - from: v1alpha1
    to: v1
    steps:
      - remove: {{path: spec.legacy}}
      - remove: {{path: "spec.ports[*].weight"}}
      - add: {{path: "spec.ports[*].protocol"}}
      - add: {{path: spec.tier}}
      - add: {{path: spec.note}}
      - add: {{path: status.approved}}
)",
                     group);
}

Value& get_annotation(Value& object) {
  return object.ensure("metadata").ensure("annotations").ensure(kPreservedDataAnnotation);
}

// Returns `object` without its status and the metadata that the API server sets.
Value to_manifest(Value object) {
  object.erase("status");
  for (const char* key :
       {"managedFields", "resourceVersion", "uid", "generation", "creationTimestamp"})
    object.ensure("metadata").erase(key);
  return object;
}

// A real API server uses `serve` as its conversion webhook, with the admission policy that `serve`
// prints.
class KeptPolicy : public ClusterTest {
 protected:
  void install_crd_and_policy(const std::string& storage = "v1") {
    webhook_.start_server();
    const Value crd = build_tiered_crd(widgets_.get_group(), storage);
    run_kubectl(
        {"apply", "--server-side", "-f", "-"},
        run_program_or_throw({kCrdsmith, "serve", "--print-policy", "--crds", save_document(crd)}));
    ASSERT_THAT(run_apply(crd, {"--webhook-url", webhook_.get_url(), "--webhook-ca",
                                webhook_.get_ca_file()}),
                ExitsWith(0));
    Value probe = widgets_.build_object("v1alpha1", "probe", "{}");
    get_annotation(probe) = "forged";
    wait_until("the policy to be enforced", [&] {
      return !value_or_throw(plane_.get_admin_client().send_request(
                                 {.method = "POST",
                                  .path = widgets_.get_resource("v1alpha1").format_path("default"),
                                  .query = {{"dryRun", "All"}},
                                  .body = to_json(probe)}))
                  .is_ok();
    });
  }

  void TearDown() override { delete_crd(plane_, widgets_); }

  void create_approved_widget() const {
    widgets_.apply_object("v1", "a", "{size: 1, tier: gold, note: first}");
    widgets_.patch_object("v1", "a", "{status: {phase: Ready, approved: true}}", "approver",
                          "status");
  }

  client::ApiResponse send_object(const std::string& method, const Value& object,
                                  const std::string& manager = "client",
                                  const std::string& subresource = "") const {
    const client::Resource resource{object["apiVersion"].text(), "widgets"};
    return value_or_throw(plane_.get_admin_client().send_request(
        {.method = method,
         .path = method == "POST" ? resource.format_path("default")
                                  : resource.format_object_path(object) + subresource,
         .query = {{"fieldManager", manager}},
         .body = to_json(object),
         .content_type = method == "PATCH" ? client::kMergePatch : client::kJson}));
  }

  client::ApiResponse try_apply_widget(const std::string& version, std::string_view spec,
                                       const std::string& manager = "alice") const {
    return widgets_.try_apply_widget(widgets_.build_object(version, "a", spec), manager);
  }

  ProgramOutput try_kubectl(std::vector<std::string> arguments, const Value& input) const {
    arguments.insert(arguments.begin(), "kubectl");
    arguments.append_range(std::vector<std::string>{"-f", "-"});
    return run_program(std::move(arguments), get_tool_environment(), to_json(input));
  }

  void expect_widget(const std::string& version, std::string_view spec,
                     std::string_view status = "null") const {
    const Value widget = widgets_.get_object(version, "a");
    EXPECT_EQ(widget["spec"], from_yaml(spec));
    EXPECT_EQ(widget["status"], from_yaml(status));
  }

  WebhookProcess webhook_{build_tiered_crd(widgets_.get_group(), "v1"),
                          build_tiered_rules(widgets_.get_group())};
};

TEST_F(KeptPolicy, DeniesWritesThatForgeRollBackOrEraseOtherVersionsFields) {
  install_crd_and_policy();
  create_approved_widget();
  const Value earlier_export = to_manifest(widgets_.get_object("v1alpha1", "a"));
  widgets_.apply_object("v1", "a", "{size: 1, tier: gold, note: second}");
  widgets_.patch_object("v1", "a", "{status: {approved: false}}", "approver", "status");
  Value current = widgets_.get_object("v1alpha1", "a");
  const std::string annotation = get_annotation(current).text();

  for (const std::string& changed :
       std::vector<std::string>{replace_all(annotation, "false", "true"),
                                replace_all(annotation, "gold", "tin"), annotation.substr(1), ""}) {
    Value object = widgets_.get_object("v1alpha1", "a");
    get_annotation(object) = changed;
    EXPECT_THAT(send_object("PUT", object), IsDenied());
    EXPECT_THAT(send_object("PATCH", to_manifest(object)), IsDenied());
    // The status subresource ignores metadata.
    EXPECT_THAT(send_object("PATCH", to_manifest(object), "client", "/status"), IsAccepted());
  }
  for (const std::vector<std::string>& command :
       {std::vector<std::string>{"apply"}, std::vector<std::string>{"replace"},
        std::vector<std::string>{"apply", "--server-side", "--force-conflicts",
                                 "--field-manager=alice"}})
    EXPECT_THAT(try_kubectl(command, earlier_export), ExitsWithOutput(1, "is read-only"));

  current = widgets_.get_object("v1alpha1", "a");
  current.ensure("metadata").ensure("annotations") = from_yaml("{owner: me}");
  EXPECT_THAT(send_object("PUT", current), IsDenied());
  expect_widget("v1", "{size: 1, tier: gold, note: second}", "{phase: Ready, approved: false}");

  // The API server would prune the fields that alice applied through v1.
  widgets_.apply_object("v1", "b", "{size: 1, tier: gold, note: first}");
  EXPECT_THAT(
      widgets_.try_apply_widget(widgets_.build_object("v1alpha1", "b", "{size: 1}"), "alice"),
      IsDenied());

  Value copy = earlier_export;
  copy.ensure("metadata").ensure("name") = "copy";
  EXPECT_THAT(send_object("POST", copy), IsDenied());
  EXPECT_THAT(widgets_.try_apply_widget(copy, "alice"), IsDenied());
}

TEST_F(KeptPolicy, AcceptsOrdinaryClientsOfEachVersion) {
  install_crd_and_policy();
  create_approved_widget();
  widgets_.patch_object("v1alpha1", "a", "{spec: {legacy: old}}", "veteran");
  for (int size = 1; const std::string version : {"v1alpha1", "v1"}) {
    SCOPED_TRACE(version);
    const auto build_next = [&] {
      return widgets_.build_object(version, "a", fmt::format("{{size: {}}}", ++size));
    };
    Value object = widgets_.get_object(version, "a");
    object.ensure("spec").ensure("size") = ++size;
    object.ensure("metadata").ensure("annotations").ensure("owner") = version;
    EXPECT_THAT(send_object("PUT", object), IsAccepted());
    EXPECT_THAT(send_object("PATCH", build_next()), IsAccepted());
    for (int round = 0; round < 2; ++round) {
      EXPECT_THAT(try_kubectl({"apply"}, build_next()), ExitsWith(0));
      EXPECT_THAT(
          try_kubectl({"apply", "--server-side", "--force-conflicts", "--field-manager=gitops"},
                      build_next()),
          ExitsWith(0));
    }
    object = widgets_.get_object(version, "a");
    object.ensure("status").ensure("phase") = version;
    object.ensure("metadata").erase("annotations");
    EXPECT_THAT(send_object("PUT", object, "controller", "/status"), IsAccepted());
  }
  expect_widget("v1", "{size: 13, tier: gold, note: first}", "{phase: v1, approved: true}");

  Value without_status = widgets_.get_object("v1alpha1", "a");
  without_status.erase("status");
  EXPECT_THAT(send_object("PUT", without_status, "controller", "/status"), IsAccepted());
  expect_widget("v1", "{size: 13, tier: gold, note: first}", "{approved: true}");
  expect_widget("v1alpha1", "{size: 13, legacy: old}");
}

TEST_F(KeptPolicy, AcceptsAMigrationAndTheAppliesThatFollowIt) {
  install_crd_and_policy("v1alpha1");
  widgets_.apply_object("v1alpha1", "a", "{size: 1, ports: [{port: 80}, {port: 81}]}");
  for (const char* name : {"migrated", "unmigrated"})
    widgets_.apply_object("v1alpha1", name, "{size: 1, legacy: old}");
  const auto expect_legacy_released = [&](const char* name) {
    EXPECT_THAT(widgets_.try_apply_widget(widgets_.build_object("v1", name, "{size: 2}"), "alice"),
                IsAccepted());
    EXPECT_EQ(widgets_.get_object("v1alpha1", name)["spec"], from_yaml("{size: 2}"));
  };
  expect_legacy_released("unmigrated");

  ASSERT_THAT(
      run_upgrade(build_tiered_crd(widgets_.get_group(), "v1"),
                  {"--webhook-url", webhook_.get_url(), "--webhook-ca", webhook_.get_ca_file(),
                   "--rules", webhook_.get_files().get_path("rules.yaml")}),
      ExitsWith(0));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 3}}));
  expect_legacy_released("migrated");

  widgets_.patch_object("v1", "a", "{spec: {note: first}}", "bob");

  // The managedFields entry of "alice" now has the apiVersion v1, so the API server converts that
  // field manager's apply request, which rewrites the annotation.
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ::testing::Contains("alice Apply v1"));
  EXPECT_THAT(try_apply_widget("v1alpha1", "{size: 1, ports: [{port: 81}]}"), IsAccepted());
  expect_widget("v1", "{size: 1, note: first, ports: [{port: 81, protocol: TCP}]}");
}

TEST_F(KeptPolicy, AcceptsARestoreOnlyFromAUserWhoMayPatchTheCrd) {
  install_crd_and_policy();
  run_kubectl({"create", "clusterrole", widgets_.get_crd_name(), "--verb=*",
               "--resource=" + widgets_.get_crd_name()});
  run_kubectl({"create", "clusterrolebinding", widgets_.get_crd_name(),
               "--clusterrole=" + widgets_.get_crd_name(), "--user=carol"});
  widgets_.apply_object("v1", "a", "{note: first}");
  widgets_.patch_object("v1alpha1", "a", "{spec: {legacy: old}}", "veteran");
  const Value old_backup = to_manifest(widgets_.get_object("v1alpha1", "a"));
  const Value new_backup = to_manifest(widgets_.get_object("v1", "a"));
  widgets_.apply_object("v1", "a", "{note: second}");

  const std::string manager = fmt::format("--field-manager={}", conversion::kRestoreFieldManager);
  EXPECT_THAT(try_kubectl({"replace", manager, "--as=carol"}, old_backup),
              ExitsWithOutput(1, "is read-only"));
  EXPECT_THAT(try_kubectl({"replace", manager}, old_backup), ExitsWith(0));
  expect_widget("v1", "{note: first}");
  EXPECT_THAT(send_object("PUT",
                          [&] {
                            Value object = widgets_.get_object("v1", "a");
                            object.ensure("metadata").erase("annotations");
                            return object;
                          }()),
              IsDenied());

  // A backup tool creates objects through the preferred version, under its own field manager.
  widgets_.delete_object("v1", "a");
  EXPECT_THAT(try_kubectl({"create", "--as=carol"}, new_backup),
              ExitsWithOutput(1, "is read-only"));
  EXPECT_THAT(try_kubectl({"create"}, new_backup), ExitsWith(0));
  expect_widget("v1alpha1", "{legacy: old}");
}

TEST_F(KeptPolicy, DeniesAnEditThatAListTooLongForSummariesCouldNotSurvive) {
  install_crd_and_policy("v1alpha1");
  std::string ports = "{port: 0, weight: 1}, {port: 1, weight: 2}";
  for (int port = 2; port < 12'000; ++port) ports += fmt::format(", {{port: {}}}", port);
  ASSERT_THAT(try_apply_widget("v1alpha1", "{ports: [" + ports + "]}"), IsAccepted());
  Value object = widgets_.get_object("v1", "a");
  for (Value& port : object.ensure("spec").ensure("ports").items().first(2))
    port.ensure("host") = "edited";
  EXPECT_THAT(send_object("PUT", object), IsDenied());
  EXPECT_EQ(widgets_.get_object("v1alpha1", "a")["spec"]["ports"].items()[1],
            from_yaml("{port: 1, weight: 2}"));
  EXPECT_THAT(try_apply_widget("v1alpha1", "{ports: [{port: 0, weight: 3}]}"), IsAccepted());
}

TEST_F(KeptPolicy, AnItemWithoutAKeyKeepsItsValuesThroughEdits) {
  install_crd_and_policy();
  widgets_.apply_object(
      "v1alpha1", "a", "{ports: [{port: 80, host: a, weight: 1}, {port: 81, host: b, weight: 2}]}");
  widgets_.patch_object("v1", "a", "{spec: {ports: [{port: 8080, host: a}, {port: 81, host: b}]}}",
                        "bob");
  expect_widget("v1alpha1",
                "{ports: [{port: 8080, host: a, weight: 1}, {port: 81, host: b, weight: 2}]}");
  widgets_.patch_object("v1", "a", "{spec: {ports: [{port: 8081, host: b}, {port: 9, host: c}]}}",
                        "bob");
  expect_widget("v1alpha1", "{ports: [{port: 8081, host: b, weight: 2}, {port: 9, host: c}]}");
}

}  // namespace
}  // namespace crdsmith::testing
