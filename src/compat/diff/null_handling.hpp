#pragma once

#include <optional>
#include <string>

#include "schema/schema.hpp"

namespace crdsmith::compat {

// A change in how the API server handles a null that the old schema does not declare nullable.
struct NullChange {
  std::string message;
  // The null was pruned by the old schema, and is stored by the new schema.
  bool only_keeps_null = false;
};

// Returns `std::nullopt` if both nodes handle a null identically, or if `old_node` rejects or
// allows a null. The nodes describe a list item if `is_item` is true, and otherwise a map member.
std::optional<NullChange> compare_null_handling(const schema::Schema& old_node,
                                                const schema::Schema& new_node, bool is_item);

// Returns whether a constraint of `node` can depend on a null map entry at any depth below `node`.
bool depends_on_null_entries(const schema::Schema& node);

}  // namespace crdsmith::compat
