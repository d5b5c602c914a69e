#include "generators/applyconfiguration/schema_shape.hpp"

#include <fmt/format.h>

namespace crdsmith::generators {
namespace {

// For `type` and `format`, the first value takes precedence. For other keywords, the last value
// does.
void add_shape_members(SchemaShape& shape, const SchemaNode& node) {
  for (const auto& [key, value] : node.keywords.members()) {
    if (key == "type" && shape.type.empty()) shape.type = value.text();
    if (key == "format" && shape.format.empty()) shape.format = value.text();
    if (key == "default") shape.default_value = &value;
    if (key == "x-kubernetes-list-type") shape.list_type = value.text();
    if (key == "x-kubernetes-list-map-keys") shape.list_map_keys = &value;
    if (key == "x-kubernetes-map-type") shape.map_type = value.text();
    if (key == "x-kubernetes-preserve-unknown-fields")
      shape.preserves_unknown_fields = value.is_true();
  }
  for (const auto& [name, property] : node.properties) shape.properties[name].push_back(&property);
  if (node.items) shape.items.push_back(node.items.get());
  if (node.values) shape.values.push_back(node.values.get());
}

}  // namespace

SchemaShape SchemaShapeReader::read_definition_shape(const golang::TypeDecl& decl) {
  visited_.clear();
  SchemaShape shape;
  add_expanded_node(shape, builder_.get_schema_node(golang::ResolvedType::from_declaration(decl)));
  return shape;
}

SchemaShape SchemaShapeReader::read_value_shape(const ShapeSources& sources) {
  visited_.clear();
  SchemaShape shape;
  std::size_t default_count = 0;
  for (const SchemaNode* node : sources) {
    if (node->keywords.find("default") != nullptr) ++default_count;
    if (node->named_decl != nullptr && node->named_decl->parameters.empty()) {
      shape.references.push_back(node);
      add_shape_members(shape, *node);
    } else {
      add_expanded_node(shape, *node);
    }
  }
  // Multiple default values are all ignored, as in the CRD.
  if (default_count > 1) shape.default_value = nullptr;
  return shape;
}

const SchemaNode* SchemaShapeReader::find_unvisited_target(const SchemaNode& node) {
  const SchemaNode* target = node.named;
  if (target == nullptr && node.named_decl != nullptr && node.named_decl->parameters.empty())
    target = &builder_.get_schema_node(golang::ResolvedType::from_declaration(*node.named_decl));
  return target != nullptr && visited_.insert(target).second ? target : nullptr;
}

void SchemaShapeReader::add_expanded_node(SchemaShape& shape, const SchemaNode& node) {
  if (const SchemaNode* target = find_unvisited_target(node)) add_expanded_node(shape, *target);
  add_shape_members(shape, node);
  add_embedded_nodes(shape, node);
}

void SchemaShapeReader::add_embedded_nodes(SchemaShape& shape, const SchemaNode& node) {
  for (const SchemaNode& embedded : node.embedded) {
    // The markers on an embedded field have no effect if its type is named.
    const SchemaNode* target =
        embedded.named_decl != nullptr ? find_unvisited_target(embedded) : &embedded;
    if (target == nullptr) continue;
    if (target->named_decl == nullptr) {
      add_embedded_nodes(shape, *target);
      add_shape_members(shape, *target);
    } else if (!matches_controller_gen_ || (node.properties.empty() && node.embedded.size() == 1)) {
      add_expanded_node(shape, *target);
    } else {
      SchemaShape omitted;
      add_expanded_node(omitted, *target);
      if (shape.map_type.empty()) shape.map_type = omitted.map_type;
      shape.preserves_unknown_fields |= omitted.preserves_unknown_fields;
      embedded.location.file->report_diagnostic(
          embedded.location.text,
          fmt::format("controller-gen omits the fields of {} from the schema of the apply "
                      "configurations, so Extract functions fail on them",
                      embedded.named_decl->name),
          fmt::format("embed {} instead, or run crdsmith gen", target->named_decl->name),
          Diagnostic::Severity::Warning);
    }
  }
}

}  // namespace crdsmith::generators
