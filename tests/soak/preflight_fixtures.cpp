#include "soak/preflight_fixtures.hpp"

#include <fmt/format.h>

#include "encoding/json/json.hpp"
#include "soak/scenario.hpp"

namespace crdsmith::testing::soak {
namespace {

using namespace std::chrono_literals;

void wait_for_mutation(Cluster& cluster, const Widgets& widgets, bool is_expected) {
  const std::string path = widgets.get_resource(kOld).format_path("default", "owner");
  for (std::size_t server = 0; server < Cluster::kServerCount; ++server) {
    wait_until(
        "the mutating policy",
        [&] {
          const client::ApiResponse reply =
              cluster.send_request_once(server, {.method = "PATCH",
                                                 .path = path,
                                                 .query = {{"dryRun", "All"}},
                                                 .body = "{}",
                                                 .content_type = client::kMergePatch});
          const bool is_mutated = reply.body["spec"]["note"].text() != "owner" ||
                                  !reply.body["metadata"]["labels"].is_null();
          return reply.is_ok() && is_mutated == is_expected;
        },
        2min);
  }
}

}  // namespace

std::size_t write_large_object(const ControlPlane& plane, const Widgets& widgets,
                               std::size_t byte_count) {
  Value object =
      widgets.build_object(kOld, fmt::format("{}/large", kLargeObjectNamespace), "{color: red}");
  object.ensure("spec").ensure("note") = std::string(byte_count, 'x');
  if (const client::ApiResponse reply = widgets.try_apply_widget(object, "alice"); !reply.is_ok())
    throw std::runtime_error(reply.get_message());
  return to_json(plane
                     .read_stored_objects({fmt::format("{}/widgets/{}/", widgets.get_group(),
                                                       kLargeObjectNamespace)})
                     .at(0)
                     .at(0))
      .size();
}

std::vector<std::string> check_large_object(const Widgets& widgets, std::size_t byte_count) {
  const Value object = widgets.get_stored_objects().at("large");
  if (object["spec"]["note"].text().size() == byte_count &&
      describe_managed_fields(object) == std::vector<std::string>{"alice Apply v1"})
    return {};
  return {"the large object lost its note or its field manager: " + to_json(object["metadata"])};
}

std::unique_ptr<AdmissionPolicy> install_mutating_policy(Cluster& cluster, const Widgets& widgets,
                                                         const std::string& operation) {
  auto policy = std::make_unique<AdmissionPolicy>(cluster.get_control_plane(), "Mutating",
                                                  widgets.get_group(), "widgets",
                                                  fmt::format(R"yaml(
matchConditions: [{{name: owner, expression: "object.metadata.name == 'owner'"}}]
mutations: [{{patchType: JSONPatch, jsonPatch: {{expression: "[JSONPatch{{{}}}]"}}}}]
)yaml",
                                                              operation));
  wait_for_mutation(cluster, widgets, true);
  return policy;
}

void remove_mutating_policy(Cluster& cluster, const Widgets& widgets,
                            std::unique_ptr<AdmissionPolicy> policy) {
  policy.reset();
  wait_for_mutation(cluster, widgets, false);
}

std::string create_restricted_user(const ControlPlane& plane, const Widgets& widgets,
                                   const std::string& omitted_resource) {
  Value rules = Value::list();
  for (const Value all = from_yaml(fmt::format(R"(
- {{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch, create, patch]}}
- {{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions/status], verbs: [patch]}}
- {{apiGroups: [{}], resources: [widgets], verbs: [get, list, update]}}
- {{apiGroups: [""], resources: [configmaps], verbs: [get, list, patch]}}
- {{apiGroups: [admissionregistration.k8s.io], resources: [validatingadmissionpolicies, validatingadmissionpolicybindings],
    verbs: [create, patch, delete]}})",
                                               widgets.get_group()));
       const Value& rule : all.items()) {
    if (rule["resources"].items()[0].text() != omitted_resource) rules.append(rule);
  }
  std::string user = widgets.get_group() + (omitted_resource.empty() ? "" : "-partial");
  grant_rules(plane, user, rules);
  return user;
}

}  // namespace crdsmith::testing::soak
