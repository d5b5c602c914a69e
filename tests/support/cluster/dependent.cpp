#include "support/cluster/dependent.hpp"

#include "encoding/json/json.hpp"

namespace crdsmith::testing {

Value make_owner_reference(const Value& owner) {
  return Value::map({{"apiVersion", owner["apiVersion"]},
                     {"kind", owner["kind"]},
                     {"name", owner["metadata"]["name"]},
                     {"uid", owner["metadata"]["uid"]}});
}

Dependent::Dependent(const ControlPlane& plane, const std::string& plural, const std::string& name,
                     const std::vector<Value>& owners, Write write)
    : plane_(plane), path_(client::Resource{"v1", plural}.format_path("default", name)) {
  Value object = Value::map({{"apiVersion", "v1"},
                             {"kind", plural == "secrets" ? "Secret" : "ConfigMap"},
                             {"metadata", Value::map({{"name", name}})},
                             {"data", Value::map({{"key", "dmFsdWU="}})}});
  for (const Value& owner : owners)
    object.ensure("metadata").ensure("ownerReferences").append(make_owner_reference(owner));
  const bool applies = write == Write::Apply;
  value_or_throw(plane.get_admin_client().execute_request(
      {.method = applies ? "PATCH" : "POST",
       .path = applies ? path_ : path_.substr(0, path_.rfind('/')),
       .query = {{"fieldManager", "operator"}},
       .body = to_json(object),
       .content_type = applies ? client::kApplyPatch : client::kJson}));
}

Value Dependent::get_object() const {
  client::ApiResponse reply =
      value_or_throw(plane_.get_admin_client().send_request({.path = path_}));
  if (reply.status_code == client::ApiResponse::kNotFound) return {};
  if (!reply.is_ok()) throw std::runtime_error(reply.get_message());
  return std::move(reply.body);
}

std::vector<std::string> Dependent::get_owner_versions() const {
  std::vector<std::string> versions;
  for (const Value object = get_object();
       const Value& reference : object["metadata"]["ownerReferences"].items()) {
    versions.push_back(split_nonempty_parts(reference["apiVersion"].text(), '/').back());
  }
  return versions;
}

void Dependent::delete_object() const {
  value_or_throw(plane_.get_admin_client().execute_request({.method = "DELETE", .path = path_}));
}

}  // namespace crdsmith::testing
