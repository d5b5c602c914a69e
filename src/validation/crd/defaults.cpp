#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "schema/coerce.hpp"
#include "schema/resource.hpp"
#include "validation/crd/checks.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation::crd {
namespace {

// Returns the errors of the embedded resources in `value`, ignoring unknown metadata fields.
FieldErrorList check_resources_in_default(Value& value, const CompiledSchema& compiled,
                                          std::string_view field) {
  FieldErrorList errors;
  const bool is_decoded =
      decode_embedded_resources(value, compiled, RootKind::Subtree, field, errors);
  std::erase_if(errors, [](const FieldError& error) {
    return error.reason == FieldError::Reason::UnknownField;
  });
  if (is_decoded) check_embedded_resources(value, compiled, RootKind::Subtree, field, errors);
  return errors;
}

// Each stage runs only if the previous ones pass. A default must be valid in both an update and a
// create.
void check_default_value(const FieldContext& node, const Value& value,
                         const CompiledSchema& compiled) {
  const std::string field = node.get_field_path("default");
  FieldErrorList errors;
  check_default_keywords(value, compiled, field, errors);
  if (errors.empty() && compiled.has_rules)
    evaluate_rules({value, &value, compiled}, field, errors);
  if (errors.empty() && compiled.has_rules)
    evaluate_rules({value, nullptr, compiled}, field, errors);
  for (FieldError& error : errors) error.is_warning = false;
  node.get_errors().append_range(std::move(errors));
}

// The location of a schema node at or below the apiVersion, kind or metadata of a resource.
struct MetadataContext {
  const CompiledSchema* resource = nullptr;
  // The key path from the resource. A null element denotes a list item.
  std::vector<const std::string*> keys;

  Value wrap_in_resource(Value value) const {
    for (const std::string* key : std::views::reverse(keys))
      value =
          key != nullptr ? Value::map({{*key, std::move(value)}}) : Value::list({std::move(value)});
    if (value.find("apiVersion") == nullptr) value.ensure("apiVersion") = "validation/v1";
    if (value.find("kind") == nullptr) value.ensure("kind") = "Validation";
    return value;
  }

  MetadataContext make_child(const std::string* key) const {
    MetadataContext child = *this;
    if (resource != nullptr) child.keys.push_back(key);
    return child;
  }
};

void check_metadata_default(const FieldContext& node, const CompiledSchema& compiled,
                            const MetadataContext& context) {
  Value resource = context.wrap_in_resource(node["default"]);
  std::vector<std::string> details;
  for (const FieldError& error : check_resources_in_default(resource, *context.resource, {}))
    details.push_back(fmt::format("{}: {}", error.field, error.message));
  if (details.empty()) {
    check_default_value(node, node["default"], compiled);
    return;
  }
  node.add_invalid_error(
      "default", "must result in valid metadata: " +
                     (details.size() == 1 ? details[0] : "[" + join_strings(details) + "]"));
}

// The API server does not check defaults under additionalProperties.
void check_subtree_defaults(const FieldContext& node, const CompiledSchema& compiled,
                            MetadataContext context) {
  const bool is_resource = compiled.node->is_resource;
  if (is_resource) context = {};
  if (node.has_member("default") && context.resource != nullptr) {
    check_metadata_default(node, compiled, context);
  } else if (node.has_member("default")) {
    check_node_default(node, compiled);
  }
  if (node["items"].is_map())
    check_subtree_defaults(node.get_child("items"), *compiled.items, context.make_child(nullptr));
  for (const auto& [name, property] : node["properties"].members()) {
    if (property.find("default") == nullptr && property.find("properties") == nullptr &&
        property.find("items") == nullptr)
      continue;
    const MetadataContext parent_context =
        is_resource && schema::is_resource_field(name) ? MetadataContext{&compiled} : context;
    check_subtree_defaults(node.get_property(name), get_property_schema(compiled, name),
                           parent_context.make_child(&name));
  }
}

}  // namespace

bool has_default(const Value& node) {
  return node.find("default") != nullptr ||
         (node["items"].is_map() && has_default(node["items"])) ||
         (node["additionalProperties"].is_map() && has_default(node["additionalProperties"])) ||
         std::ranges::any_of(node["properties"].members(), has_default, &Member::value);
}

void check_node_default(const FieldContext& node, const CompiledSchema& compiled) {
  Value value = node["default"];
  if (Value pruned = value; !schema::prune_unknown_fields(pruned, *compiled.node).empty())
    node.add_invalid_error("default", "must not have unknown fields");
  FieldErrorList errors =
      check_resources_in_default(value, compiled, node.get_field_path("default"));
  if (errors.empty()) check_default_value(node, value, compiled);
  node.get_errors().append_range(std::move(errors));
}

void check_defaults(const FieldContext& root, const CompiledSchema& compiled) {
  check_subtree_defaults(root, compiled, {});
}

}  // namespace crdsmith::validation::crd
