#pragma once

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "generators/crd/schema_builder.hpp"

namespace crdsmith::generators {

// The nodes that describe one value. There are several if embedded structs share a field.
using ShapeSources = std::vector<const SchemaNode*>;

// The parts of a schema that affect server-side apply, with embedded structs merged in. Unlike a
// CRD's schema, it keeps references to named types.
struct SchemaShape {
  ShapeSources references;  // The nodes that refer to a named type.
  std::string_view type;
  std::string_view format;
  std::string_view list_type;
  std::string_view map_type;
  const Value* list_map_keys = nullptr;
  const Value* default_value = nullptr;
  bool preserves_unknown_fields = false;
  std::map<std::string_view, ShapeSources> properties;
  ShapeSources items;
  ShapeSources values;
};

class SchemaShapeReader {
 public:
  SchemaShapeReader(SchemaBuilder& builder, bool matches_controller_gen)
      : builder_(builder), matches_controller_gen_(matches_controller_gen) {}

  // Returns the shape of a named type, which has no `references`.
  SchemaShape read_definition_shape(const golang::TypeDecl& decl);
  // Returns the shape of a field or an element. An instance of a generic type has no name in the
  // schema, so it is expanded.
  SchemaShape read_value_shape(const ShapeSources& sources);

 private:
  // Adds `node` and the type that it refers to. The keywords of `node` take precedence.
  void add_expanded_node(SchemaShape& shape, const SchemaNode& node);
  void add_embedded_nodes(SchemaShape& shape, const SchemaNode& node);
  // Returns null if `node` is not a reference, or if the current shape already contains its target.
  const SchemaNode* find_unvisited_target(const SchemaNode& node);

  SchemaBuilder& builder_;
  const bool matches_controller_gen_;
  std::set<const SchemaNode*> visited_;
};

}  // namespace crdsmith::generators
