#include <fmt/format.h>

#include <algorithm>

#include "k8s/formats/pattern.hpp"
#include "schema/resource.hpp"
#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {
namespace {

constexpr std::string_view kEmbedded = "x-kubernetes-embedded-resource";
constexpr std::string_view kIntOrString = "x-kubernetes-int-or-string";
constexpr std::string_view kPreserveUnknownFields = "x-kubernetes-preserve-unknown-fields";

// The keywords forbidden inside allOf, anyOf, oneOf and not, each with the required value that its
// error message states, such as "empty" or "false".
constexpr std::array<std::pair<std::string_view, std::string_view>, 11> kForbiddenInJunctors = {{
    {"type", "empty"},
    {"title", "empty"},
    {"description", "empty"},
    {"nullable", "false"},
    {kPreserveUnknownFields, "false"},
    {kEmbedded, "false"},
    {kIntOrString, "false"},
    {"x-kubernetes-list-map-keys", "empty"},
    {"x-kubernetes-list-type", "undefined"},
    {"x-kubernetes-map-type", "undefined"},
    {"x-kubernetes-validations", "empty"},
}};

// Returns whether the API server's structural schema omits `keyword`.
bool is_ignored_keyword(std::string_view keyword, const FieldContext& node) {
  return (keyword == "example" || keyword == "externalDocs") &&
         !node.has_change(k8s::Change::StructuralExamples);
}

// Returns whether the anyOf of `node` is [integer, string], the only use of `type` allowed in a
// junctor.
bool is_int_or_string(const FieldContext& node) {
  const auto has_only_type = [&](const Value& part, std::string_view type) {
    return part["type"].text() == type &&
           std::ranges::all_of(part.members(), [&](const Member& member) {
             return member.key == "type" || is_ignored_keyword(member.key, node);
           });
  };
  const auto parts = node["anyOf"].items();
  return parts.size() == 2 && has_only_type(parts[0], "integer") &&
         has_only_type(parts[1], "string");
}

void check_junctor_schema(const FieldContext& subschema, bool skips_any_of = false);

void check_node_junctors(const FieldContext& node, bool skips_any_of, bool is_in_junctor) {
  for (const std::string_view junctor : kJunctors) {
    if (skips_any_of && junctor == "anyOf") continue;
    bool may_skip_any_of = !is_in_junctor && junctor == "allOf";
    for (const FieldContext& part : node.get_items(junctor))
      check_junctor_schema(part, std::exchange(may_skip_any_of, false) && is_int_or_string(part));
  }
  if (node.has_member("not")) check_junctor_schema(node.get_child("not"));
}

void check_pattern(const FieldContext& node, const Result<formats::Pattern>& pattern) {
  if (pattern) return;
  node.add_invalid_error(
      "pattern", "must be a valid regular expression, but isn't: " + pattern.error().message);
}

void check_junctor_schema(const FieldContext& subschema, bool skips_any_of) {
  check_node_junctors(subschema, skips_any_of, true);
  if (subschema.has_member("pattern"))
    check_pattern(subschema, formats::Pattern::compile(subschema.get_text("pattern")));
  if (subschema["items"].is_map()) check_junctor_schema(subschema.get_child("items"));
  for (const Member& property : subschema["properties"].members())
    check_junctor_schema(subschema.get_property(property.key));
  for (const auto& [keyword, state] : kForbiddenInJunctors) {
    if (subschema.has_nonempty_member(keyword))
      subschema.add_forbidden_error(keyword, fmt::format("must be {} to be structural", state));
  }
  if (subschema.has_member("default"))
    subschema.add_forbidden_error("default", "must be undefined to be structural");
  if (const Value& additional_properties = subschema["additionalProperties"];
      additional_properties.is_map() || additional_properties.is_true() ||
      (!additional_properties.is_null() &&
       !subschema.has_change(k8s::Change::FalseAdditionalPropertiesInJunctors)))
    subschema.add_forbidden_error("additionalProperties", "must be undefined to be structural");
  if (subschema["properties"].find("metadata") != nullptr)
    subschema.get_property("metadata")
        .add_forbidden_error("", "must not be specified in a nested context");
}

bool restricts_only_names(const FieldContext& metadata) {
  const auto is_name = [](const Member& field) {
    return field.key == "name" || field.key == "generateName";
  };
  return std::ranges::all_of(metadata.get_value().members(), [&](const Member& keyword) {
    const std::string& key = keyword.key;
    if (key == "properties") return std::ranges::all_of(keyword.value.members(), is_name);
    return key == "type" || key == "default" || is_ignored_keyword(key, metadata) ||
           ((key == "enum" || key == "items" || std::ranges::contains(kJunctors, key)) &&
            keyword.value.is_list() && keyword.value.items().empty());
  });
}

void check_resource_fields(const FieldContext& resource, bool is_root) {
  for (const char* name : schema::kResourceFields) {
    if (resource["properties"].find(name) == nullptr) continue;
    const FieldContext field = resource.get_property(name);
    const std::string type = std::string_view(name) == "metadata" ? "object" : "string";
    if (field.get_text("type") != type) field.add_invalid_error("type", "must be " + type);
    if (is_root && type == "object" && !restricts_only_names(field)) {
      field.add_forbidden_error(
          "",
          "must not specify anything other than name and generateName, but metadata is "
          "implicitly specified");
    }
  }
}

void check_embedded_schema(const FieldContext& node) {
  if (node.get_text("type") != "object")
    node.add_required_or_invalid_error("type",
                                       "must be object if x-kubernetes-embedded-resource is true");
  if (node.has_member("additionalProperties"))
    node.add_forbidden_error("additionalProperties",
                             "must not be used if x-kubernetes-embedded-resource is set");
  if (!node.has_member(kPreserveUnknownFields) && !node.has_nonempty_member("properties")) {
    node.add_required_error("properties",
                            "must not be empty if x-kubernetes-embedded-resource is true without "
                            "x-kubernetes-preserve-unknown-fields");
  }
}

constexpr std::string_view kAtRoot = "at the root";
constexpr std::string_view kInItems = "for specified array items";
constexpr std::string_view kInFields = "for specified object fields";

void check_structural_node(const FieldContext& node, const CompiledSchema& compiled,
                           std::string_view level) {
  if (node["items"].is_map()) {
    check_structural_node(node.get_child("items"), *compiled.items, kInItems);
  } else if (node.get_text("type") == "array") {
    node.add_required_error("items", "must be specified");
  }
  for (const Member& property : node["properties"].members())
    check_structural_node(node.get_property(property.key),
                          get_property_schema(compiled, property.key), kInFields);
  if (node["additionalProperties"].is_map())
    check_structural_node(node.get_child("additionalProperties"), *compiled.additional_properties,
                          kInFields);
  check_node_junctors(node, is_int_or_string(node), false);
  if (node.has_member("pattern")) check_pattern(node, compiled.get_pattern());

  const bool is_embedded = node.has_member(kEmbedded);
  if (node.has_member(kIntOrString)) {
    for (const std::string_view keyword : {kPreserveUnknownFields, kEmbedded}) {
      if (node.has_member(keyword))
        node.add_invalid_error(keyword, "must be false if x-kubernetes-int-or-string is true");
    }
  } else if (!node.has_member("type") && !is_embedded && !node.has_member(kPreserveUnknownFields)) {
    node.add_required_error("type", fmt::format("must not be empty {}", level));
    if (level != kAtRoot) node.set_last_error_code(FieldError::Code::MissingType);
  }
  if (is_embedded) check_embedded_schema(node);
  if (is_embedded || level == kAtRoot) check_resource_fields(node, level == kAtRoot);
}

// Checks that each field that a junctor of the root specifies is also declared outside the junctor.
void check_fields_declared_outside_junctor(const FieldContext& subschema, const FieldContext& node,
                                           bool is_in_junctor) {
  if (node.get_value().is_null() || node.get_value().is_list()) {
    node.add_required_error("", "because it is defined in " + subschema.get_field_path());
    return;
  }
  for (const std::string_view junctor : kJunctors) {
    for (const FieldContext& part : subschema.get_items(junctor))
      check_fields_declared_outside_junctor(part, node, true);
  }
  if (subschema.has_member("not"))
    check_fields_declared_outside_junctor(subschema.get_child("not"), node, true);
  if (!is_in_junctor) return;
  if (subschema["items"].is_map())
    check_fields_declared_outside_junctor(subschema.get_child("items"), node.get_child("items"),
                                          true);
  for (const Member& property : subschema["properties"].members())
    check_fields_declared_outside_junctor(subschema.get_property(property.key),
                                          node.get_property(property.key), true);
}

std::string find_unsupported_keyword(const Value& node) {
  for (const auto& [key, value] : node.members()) {
    const bool is_unsupported =
        key == "id" || key == "$schema" || key == "additionalItems" ||
        (key == "$ref" && !value.text().empty()) ||
        ((key == "patternProperties" || key == "dependencies" || key == "definitions") &&
         !value.members().empty());
    if (is_unsupported)
      return fmt::format("OpenAPIV3Schema '{}' is not supported",
                         key == "$schema" ? "schema" : key);
    if (key == kPreserveUnknownFields && !value.is_true())
      return fmt::format("internal error: '{}' must be true or undefined", kPreserveUnknownFields);
    if (key == "items" && !value.items().empty())
      return "OpenAPIV3Schema 'items' must be a schema, but is an array";

    std::string nested_error;
    if (key == "items" || key == "additionalProperties" || key == "not") {
      nested_error = find_unsupported_keyword(value);
    } else if (key == "properties") {
      for (const Member& property : value.members()) {
        if (nested_error.empty()) nested_error = find_unsupported_keyword(property.value);
      }
    } else if (std::ranges::contains(kJunctors, key)) {
      for (const Value& part : value.items()) {
        if (nested_error.empty()) nested_error = find_unsupported_keyword(part);
      }
    }
    if (!nested_error.empty()) return nested_error;
  }
  return {};
}

}  // namespace

std::string find_structural_conversion_error(const FieldContext& node) {
  return find_unsupported_keyword(node.get_value());
}

void check_structure(const FieldContext& root, const CompiledSchema& compiled) {
  FieldErrorList& errors = root.get_errors();
  const auto first = static_cast<std::ptrdiff_t>(errors.size());
  check_structural_node(root, compiled, kAtRoot);
  if (root.has_member("additionalProperties"))
    root.add_forbidden_error("additionalProperties", "must not be used at the root");
  if (root.has_member("type") && root.get_text("type") != "object")
    root.add_invalid_error("type", "must be object at the root");
  check_fields_declared_outside_junctor(root, root, false);
  std::ranges::stable_sort(errors.begin() + first, errors.end(), {}, &FieldError::field);
}

}  // namespace crdsmith::validation::crd
