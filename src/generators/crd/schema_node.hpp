#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "golang/source_file.hpp"
#include "value/value.hpp"

namespace crdsmith::generators {

// A named type that has a marshal method, and no marker that declares its JSON type.
struct CustomMarshaler {
  const golang::TypeDecl* decl = nullptr;
  std::string_view method;
  std::string schema_type;  // The type that was derived from the Go declaration.
  bool is_struct = false;
};

// A schema before the schemas of named and embedded types are merged into it.
struct SchemaNode {
  // An applied marker, and the node's CEL validation rule count after the marker was applied.
  struct AppliedMarker {
    std::string_view name;
    golang::SourceLocation location;
    std::size_t rule_count = 0;
  };

  // Returns the value of the keyword `name` in this node, or else in `named`.
  const Value& get_keyword(std::string_view name) const {
    const Value& value = keywords[name];
    return value.is_null() && named != nullptr ? named->get_keyword(name) : value;
  }
  const std::string& get_type() const { return get_keyword("type").text(); }
  // Returns the items of this node, or else of `named`. Returns null if it is not a list.
  const SchemaNode* find_items() const {
    return items || named == nullptr ? items.get() : named->find_items();
  }

  Value keywords = Value::map();
  const SchemaNode* named = nullptr;
  // The declaration of `named`. It is also set at a recursive reference, where `named` is null.
  const golang::TypeDecl* named_decl = nullptr;
  std::vector<SchemaNode> embedded;
  std::map<std::string, SchemaNode> properties;
  std::unique_ptr<SchemaNode> items;
  std::unique_ptr<SchemaNode> values;  // The schema of `additionalProperties`.
  golang::SourceLocation location;
  std::vector<AppliedMarker> markers;
  // The type that controller-gen has resolved for `named` when it applies markers.
  std::string apparent_type;
  // The enum values from +enum, which apply unless the merged schema has an enum.
  Value inferred_enum;
  std::optional<CustomMarshaler> custom_marshaler;
  bool has_explicit_type = false;  // Set by a type marker, or by the table of known types.
  std::string cycle;               // Set at a recursive reference, as in "A -> B -> A".
  bool has_error = false;          // An error was reported, so follow-on errors are suppressed.
  bool has_marker_error = false;   // A marker of this node was not applied because of an error.
};

// Appends `node` and the nodes that are merged into it to `nodes`.
inline void append_merged_nodes(const SchemaNode& node, std::vector<const SchemaNode*>& nodes) {
  nodes.push_back(&node);
  if (node.named != nullptr) append_merged_nodes(*node.named, nodes);
  for (const SchemaNode& embedded : node.embedded) append_merged_nodes(embedded, nodes);
}

inline std::string format_depth_error() {
  return "types are nested deeper than " + std::to_string(golang::kMaxTypeDepth) + " levels";
}

}  // namespace crdsmith::generators
