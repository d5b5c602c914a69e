#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "rules/arguments.hpp"
#include "schema/schema.hpp"

namespace crdsmith::conversion {

using rules::Arguments;
using rules::FieldRef;

// A node in the type tree of a version. Conversion steps transform the tree as they transform
// objects.
struct TypeNode {
  enum class Kind : std::uint8_t {
    Unknown,  // The output of a conversion step that adapts to the target version.
    Any,
    Boolean,
    Integer,
    Number,
    String,
    IntOrString,
    List,
    Map,
  };

  // Omits apiVersion, kind and metadata, which no conversion step changes.
  static TypeNode from_schema(const schema::Schema& root);
  // Returns a list or map whose elements have the type `item`.
  static TypeNode make_container(Kind kind, TypeNode item);

  // These three functions return nullptr if there is no such node.
  const TypeNode* find_member(std::string_view key) const;
  const TypeNode* get_item() const {
    return element_type.empty() ? nullptr : &element_type.front();
  }
  const TypeNode* find_descendant(std::span<const Path::Step> steps) const;
  // Returns the node at the first `step_count` steps of `field`. Creates missing nodes below a node
  // that accepts unknown fields. For any other missing node, returns an error with a suggestion.
  Result<TypeNode*> resolve_path(const FieldRef& field, std::size_t step_count);

  Result<TypeNode> remove_field(const FieldRef& field);
  Result<> insert_field(const FieldRef& field, TypeNode type_node);

  // Returns whether this is an object whose fields have all been moved or removed by conversion
  // steps.
  bool is_emptied_by_steps() const;
  bool is_scalar() const { return kind >= Kind::Boolean && kind <= Kind::IntOrString; }
  // Returns a phrase for messages, such as "a string".
  std::string_view get_kind_name() const;

  Kind kind = Kind::Unknown;
  std::string origin;  // The path of the node before any conversion step.
  bool is_required = false;
  bool nullable = false;
  bool preserves_unknown = false;
  bool has_moved_fields = false;
  Value default_value;
  std::vector<std::string> list_keys;
  std::map<std::string, TypeNode, std::less<>> fields;
  // At most one element: the type of a list's items or a map's values.
  std::vector<TypeNode> element_type;
};

}  // namespace crdsmith::conversion
