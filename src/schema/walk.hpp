#pragma once

#include <cstddef>

#include "schema/field_path.hpp"
#include "value/value.hpp"

namespace crdsmith::schema {

// Calls `visit(field_path, value, node)` for `value`, and recurses into its children if the call
// returns true. `node` is nullptr for a member that the API server prunes, whose children are never
// visited. `Node` is Schema or a type with the same child accessors. `visit` may modify a non-const
// value.
template <class Data, class Node, class Visit>
void walk_value(Data& value, const Node* node, const FieldPath& field_path, const Visit& visit) {
  if (!visit(field_path, value, node) || node == nullptr) return;
  if (value.is_map()) {
    const Node* additional_schema = node->find_additional_properties();
    for (const auto& [key, member] : value.members()) {
      const Node* member_schema = node->find_member(key);
      const bool is_in_map = member_schema != nullptr && member_schema == additional_schema;
      walk_value(const_cast<Data&>(member), member_schema,
                 is_in_map ? field_path.make_map_key_path(key) : field_path.make_field_path(key),
                 visit);
    }
  } else if (value.is_list()) {
    for (std::size_t index = 0; Data& item : value.items()) {
      walk_value(item, &node->get_item_schema(), field_path.make_item_path(index++), visit);
    }
  }
}

// Sets the position of `value` and of all its descendants to `position`.
inline void set_positions(Value& value, Position position) {
  value.set_position(position);
  for (Value& item : value.items()) set_positions(item, position);
  for (const Member& member : value.members())
    set_positions(const_cast<Value&>(member.value), position);
}

}  // namespace crdsmith::schema
