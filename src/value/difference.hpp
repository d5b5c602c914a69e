#pragma once

#include <vector>

#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith {

// A value of an old tree that is missing or different in a new tree. It points into both trees.
struct Difference {
  Path path;
  const Value* old_value;
  const Value* new_value;  // Null if the value is missing.
};

// Returns the outermost parts of `old_value` that are missing or different in `new_value`. Ignores
// additions.
std::vector<Difference> compute_differences(const Value& old_value, const Value& new_value);

// Whether `needle` equals `tree` or one of its descendants.
bool contains_value(const Value& tree, const Value& needle);

// Returns the items of the list `old_value` that the list `new_value` does not contain.
std::vector<const Value*> find_missing_items(const Value& old_value, const Value& new_value);

}  // namespace crdsmith
