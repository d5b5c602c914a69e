#include "support/cluster/widgets.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "base/thread_pool.hpp"
#include "encoding/json/json.hpp"
#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/migrate/storage_version.hpp"

namespace crdsmith::testing {

Value make_crd(const std::string& group, const std::string& kind,
               const std::vector<Version>& versions, const std::string& storage) {
  Value crd = from_yaml(fmt::format(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {0}s.{1}}}
spec: {{group: {1}, scope: Namespaced, names: {{kind: {2}, plural: {0}s}}}}
)",
                                    to_lowercase(kind), group, kind));
  for (const Version& version : versions) {
    crd.ensure("spec")
        .ensure("versions")
        .append(from_yaml(fmt::format(R"(
name: {}
served: {}
storage: {}
subresources: {{status: {{}}}}
schema:
  openAPIV3Schema:
    type: object
    properties:
      status: {{type: object, properties: {{phase: {{type: string}}}}}}
      spec: {{type: object, properties: {{ {} }}}}
)",
                                      version.name, version.served, version.name == storage,
                                      version.fields)));
  }
  return crd;
}

std::string Widgets::get_crd_path() const { return rollout::get_crd_path(get_crd_name()); }

void Widgets::install_crd(Value crd) const {
  using namespace std::chrono_literals;
  client::HttpApiClient& admin = plane_.get_admin_client();
  bool exists = false;
  wait_until("the CRD to be written", [&] {
    const client::ApiResponse current =
        value_or_throw(admin.send_request({.path = get_crd_path()}));
    exists = current.is_ok();
    if (exists)
      crd.ensure("metadata").ensure("resourceVersion") = k8s::get_resource_version(current.body);
    const client::ApiResponse reply = value_or_throw(admin.send_request(
        {.method = exists ? "PUT" : "POST",
         .path = exists ? get_crd_path() : rollout::get_crd_resource().format_path(),
         .query = {{"fieldManager", "installer"}},
         .body = to_json(crd)}));
    if (!reply.is_ok() && reply.status_code != client::ApiResponse::kConflict)
      throw std::runtime_error(reply.get_message());
    return reply.is_ok();
  });
  const schema::Crd desired(std::move(crd));
  wait_until("discovery", [&] {
    const client::ApiResponse reply = value_or_throw(admin.send_request(
        {.path = "/apis/" + desired.get_api_version(desired.get_working_version())}));
    return std::ranges::any_of(reply.body["resources"].items(), [&](const Value& resource) {
      return resource["name"].text() == "widgets" &&
             resource["storageVersionHash"].text() == rollout::get_storage_version_hash(desired);
    });
  });
  // The API server does not signal when a schema-only change has reached its request handler.
  if (exists) std::this_thread::sleep_for(200ms);
}

schema::Crd Widgets::get_live_crd() const {
  return value_or_throw(rollout::get_crd(plane_.get_admin_client(), get_crd_name()));
}

void Widgets::set_stored_versions(const std::vector<std::string>& versions) const {
  Value patch;
  patch.ensure("status").ensure("storedVersions") = Value::list_of(versions);
  value_or_throw(plane_.get_admin_client().execute_request({.method = "PATCH",
                                                            .path = get_crd_path() + "/status",
                                                            .body = to_json(patch),
                                                            .content_type = client::kMergePatch}));
}

Value Widgets::build_object(const std::string& version, const std::string& id,
                            std::string_view spec) const {
  const std::vector<std::string> parts = split_nonempty_parts(id, '/');
  const Value metadata = Value::map(
      {{"namespace", parts.size() > 1 ? parts.front() : "default"}, {"name", parts.back()}});
  return Value::map({{"apiVersion", get_resource(version).api_version},
                     {"kind", "Widget"},
                     {"metadata", metadata},
                     {"spec", from_yaml(spec)}});
}

std::string Widgets::get_object_path(const std::string& version, const std::string& id) const {
  return get_resource(version).format_object_path(build_object(version, id, "{}"));
}

client::ApiResponse Widgets::try_apply_widget(const Value& object,
                                              const std::string& manager) const {
  return value_or_throw(plane_.get_admin_client().send_request(
      {.method = "PATCH",
       .path = client::Resource{object["apiVersion"].text(), "widgets"}.format_object_path(object),
       .query = {{"fieldManager", manager}},
       .body = to_json(object),
       .content_type = client::kApplyPatch}));
}

Value Widgets::apply_object(const std::string& version, const std::string& id,
                            std::string_view spec, const std::string& manager) const {
  client::ApiResponse reply = try_apply_widget(build_object(version, id, spec), manager);
  if (!reply.is_ok()) throw std::runtime_error(reply.get_message());
  return std::move(reply.body);
}

void Widgets::apply_widgets(const std::string& version, std::size_t count,
                            std::string_view spec) const {
  constexpr std::size_t kConcurrency = 16;
  std::atomic<std::size_t> failures = 0;
  for_each_index(count, kConcurrency, [&](std::size_t i) {
    failures +=
        try_apply_widget(build_object(version, fmt::format("w{}", i), spec), "alice").is_ok() ? 0
                                                                                              : 1;
  });
  if (failures > 0)
    throw std::runtime_error("the API server rejected " + format_count(failures, "widget"));
}

Value Widgets::patch_object(const std::string& version, const std::string& id,
                            std::string_view patch, const std::string& manager,
                            const std::string& subresource) const {
  return value_or_throw(plane_.get_admin_client().execute_request(
      {.method = "PATCH",
       .path = get_object_path(version, id) + (subresource.empty() ? "" : "/" + subresource),
       .query = {{"fieldManager", manager}},
       .body = to_json(from_yaml(patch)),
       .content_type = client::kMergePatch}));
}

Value Widgets::get_object(const std::string& version, const std::string& id) const {
  return value_or_throw(
      plane_.get_admin_client().execute_request({.path = get_object_path(version, id)}));
}

void Widgets::delete_object(const std::string& version, const std::string& id) const {
  value_or_throw(plane_.get_admin_client().execute_request(
      {.method = "DELETE", .path = get_object_path(version, id)}));
}

std::map<std::string, Value> Widgets::get_stored_objects() const {
  std::map<std::string, Value> objects;
  plane_.for_each_stored_object(group_, "widgets", [&](const Value& object) {
    objects[object["metadata"]["name"].text()] = object;
  });
  return objects;
}

std::map<std::string, int> Widgets::count_stored_versions() const {
  std::map<std::string, int> counts;
  plane_.for_each_stored_object(group_, "widgets",
                                [&](const Value& object) { ++counts[k8s::get_version(object)]; });
  return counts;
}

std::vector<std::string> describe_managed_fields(const Value& object) {
  std::vector<std::string> lines;
  for (const fieldpath::ManagedFieldsEntry& entry :
       value_or_throw(fieldpath::parse_managed_fields(object))) {
    lines.push_back(fmt::format("{} {} {}", entry.manager, entry.operation, entry.get_version()));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace crdsmith::testing
