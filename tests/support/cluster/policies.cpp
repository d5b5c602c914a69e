#include "support/cluster/policies.hpp"

#include <fmt/format.h>

#include <atomic>

#include "encoding/json/json.hpp"

namespace crdsmith::testing {
namespace {

// Creates `object` in `resource`, and returns its path.
std::string create_object(const ControlPlane& plane, const client::Resource& resource,
                          const Value& object) {
  value_or_throw(plane.get_admin_client().execute_request(
      {.method = "POST", .path = resource.format_path(), .body = to_json(object)}));
  return resource.format_object_path(object);
}

}  // namespace

void grant_rules(const ControlPlane& plane, const std::string& user, const Value& rules) {
  const std::string api_version = "rbac.authorization.k8s.io/v1";
  Value role = from_yaml(fmt::format("metadata: {{name: {}}}", user));
  role.ensure("rules") = rules;
  // The poll below checks this permission, which is independent of `rules`.
  role.ensure("rules").append(from_yaml("{apiGroups: [probe], resources: [probes], verbs: [get]}"));
  create_object(plane, {api_version, "clusterroles"}, role);
  create_object(plane, {api_version, "clusterrolebindings"},
                from_yaml(fmt::format(R"(
metadata: {{name: {0}}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {0}}}
subjects: [{{apiGroup: rbac.authorization.k8s.io, kind: User, name: {0}}}])",
                                      user)));
  const Value review = from_yaml(fmt::format(
      "spec: {{user: {}, resourceAttributes: {{verb: get, group: probe, resource: probes}}}}",
      user));
  wait_until("the role to be enforced", [&] {
    return value_or_throw(plane.get_admin_client().execute_request(
        {.method = "POST",
         .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
         .body = to_json(review)}))["status"]["allowed"]
        .is_true();
  });
}

AdmissionPolicy::AdmissionPolicy(const ControlPlane& plane, const std::string& kind,
                                 const std::string& group, const std::string& plural,
                                 const std::string& spec)
    : plane_(plane) {
  static std::atomic<int> count = 0;
  const std::string name = fmt::format("policy{}", ++count);
  const std::string api_version = "admissionregistration.k8s.io/v1";
  Value policy = from_yaml(fmt::format("metadata: {{name: {}}}", name));
  Value binding = policy;
  policy.ensure("spec") = from_yaml(spec);
  policy.ensure("spec").ensure("matchConstraints") = from_yaml(
      fmt::format("resourceRules: [{{apiGroups: ['{}'], apiVersions: ['*'], resources: [{}], "
                  "operations: [UPDATE]}}]",
                  group, plural));
  binding.ensure("spec").ensure("policyName") = name;
  if (kind == "Validating") {
    binding.ensure("spec").ensure("validationActions") = Value::list({"Deny"});
  } else {
    policy.ensure("spec").ensure("reinvocationPolicy") = "Never";
  }
  paths_ = {
      create_object(plane, {api_version, to_lowercase(kind) + "admissionpolicies"}, policy),
      create_object(plane, {api_version, to_lowercase(kind) + "admissionpolicybindings"}, binding)};
}

AdmissionPolicy::~AdmissionPolicy() {
  for (const std::string& path : paths_)
    std::ignore = plane_.get_admin_client().send_request({.method = "DELETE", .path = path});
}

}  // namespace crdsmith::testing
