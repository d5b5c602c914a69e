#include "soak/scenario.hpp"

#include <fmt/format.h>

#include "support/cluster/widgets.hpp"

namespace crdsmith::testing::soak {
namespace {

Value make_field_schema(const Field& field, std::string_view version) {
  if (field.list == Field::List::None) return from_yaml("{type: string}");
  Value list = from_yaml(
      "{type: array, items: {type: object, required: [name], properties: {name: {type: string}}}}");
  if (field.list == Field::List::Associative) {
    list.ensure("x-kubernetes-list-type") = "map";
    list.ensure("x-kubernetes-list-map-keys") = from_yaml("[name]");
  } else if (version == kNew) {
    // The API server assigns ownership of the whole list to the first field manager that writes the
    // object with this default.
    list.ensure("items").ensure("properties").ensure("weight") =
        from_yaml("{type: integer, default: 1}");
  }
  return list;
}

}  // namespace

Value Api::build_crd(const std::vector<std::string>& versions) const {
  std::vector<Version> named;
  named.reserve(versions.size());
  for (const std::string& name : versions) named.push_back({name});
  Value document = make_crd(group, "Widget", named, versions.front());
  for (Value& version : document.ensure("spec").ensure("versions").items()) {
    const std::string name = version["name"].text();
    Value root;
    for (const Field& field : kFields) {
      const std::vector<std::string> path = get_field_path(field, name);
      if (path.front() == "metadata") continue;
      Value* node = &root;
      for (const std::string& step : path) {
        node->ensure("type") = "object";
        node = &node->ensure("properties").ensure(step);
      }
      *node = make_field_schema(field, name);
    }
    // With this default, migrating each object requires two writes.
    Value& tier = root.ensure("properties").ensure("spec").ensure("properties").ensure("tier");
    tier = from_yaml(name == kNew ? "{type: string, default: basic}" : "{type: string}");
    version.ensure("schema").ensure("openAPIV3Schema") = std::move(root);
  }
  return document;
}

std::string Api::format_rules() const {
  std::string text = fmt::format(R"(apiVersion: crdsmith/v1
kind: Rules
crd: widgets.{}
versions:
  - from: {}
    to: {}
    steps:
      - add: {{path: "spec.routes[*].weight"}}
)",
                                 group, kOld, kNew);
  for (const Field& field : kFields) {
    if (std::string_view(field.path) == field.moved_path) continue;
    text += fmt::format("      - rename: {{from: {}, to: {}}}\n", field.path, field.moved_path);
  }
  return text;
}

std::vector<std::string> Api::get_field_path(const Field& field, std::string_view version) const {
  return split_nonempty_parts(moves_fields() && version == kNew ? field.moved_path : field.path,
                              '.');
}

}  // namespace crdsmith::testing::soak
