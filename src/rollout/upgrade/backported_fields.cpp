#include "rollout/upgrade/backported_fields.hpp"

namespace crdsmith::rollout {
namespace {

// A resumed upgrade matches this text, so it must not change.
constexpr const char* kBackportedDescription =
    "crdsmith lends this field to a version that it is removing.";

Value& get_root_schema(Value& version) {
  return version.ensure("schema").ensure("openAPIV3Schema");
}

// A CEL validation rule may exceed the API server's cost limit at its new path, and descriptions
// increase the CRD's size.
void remove_rules_and_descriptions(Value& node) {
  node.erase("x-kubernetes-validations");
  node.erase("description");
  for_each_child_schema(node, remove_rules_and_descriptions);
}

void backport_properties(Value& node, const Value& source_version, bool is_root = false) {
  if (node["type"] != source_version["type"]) return;
  for (const char* keyword : {"items", "additionalProperties"}) {
    if (node[keyword].is_map()) backport_properties(node.ensure(keyword), source_version[keyword]);
  }
  // A resource has these fields implicitly, and its schema may not describe its metadata.
  const auto is_implied = [&](const std::string& name) {
    return (is_root || node["x-kubernetes-embedded-resource"].is_true()) &&
           (name == "apiVersion" || name == "kind" || name == "metadata");
  };
  const bool accepts_any_field = node["x-kubernetes-preserve-unknown-fields"].is_true() ||
                                 node.find("additionalProperties") != nullptr;
  for (const auto& [name, source_property] : source_version["properties"].members()) {
    if (is_implied(name)) continue;
    if (node["properties"].find(name) != nullptr) {
      backport_properties(node.ensure("properties").ensure(name), source_property);
    } else if (!accepts_any_field) {
      Value& property = node.ensure("properties").ensure(name) = source_property;
      remove_rules_and_descriptions(property);
      property.ensure("description") = kBackportedDescription;
    }
  }
}

void remove_backported_properties(Value& node) {
  std::vector<std::string> backported;
  for (const auto& [name, property] : node["properties"].members()) {
    if (property["description"].text() == kBackportedDescription) backported.push_back(name);
  }
  for (const std::string& name : backported) node.ensure("properties").erase(name);
  if (node["properties"].members().empty()) node.erase("properties");
  for_each_child_schema(node, remove_backported_properties);
}

}  // namespace

void for_each_child_schema(Value& node, const std::function<void(Value&)>& visit) {
  for (const char* keyword : {"items", "additionalProperties"}) {
    if (node[keyword].is_map()) visit(node.ensure(keyword));
  }
  for (const auto& [name, property] : node["properties"].members()) {
    visit(node.ensure("properties").ensure(name));
  }
}

void backport_fields(Value& version, const Value& source_version) {
  backport_properties(get_root_schema(version), source_version["schema"]["openAPIV3Schema"], true);
}

void backport_schema(Value& version, const Value& source_version) {
  Value& root = get_root_schema(version) = source_version["schema"]["openAPIV3Schema"];
  remove_rules_and_descriptions(root);
}

void remove_backported_fields(Value& version) {
  remove_backported_properties(get_root_schema(version));
}

}  // namespace crdsmith::rollout
