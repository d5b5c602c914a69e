#pragma once

#include <string>
#include <utility>
#include <vector>

#include "value/value.hpp"

namespace crdsmith::schema {

// Two mutually exclusive fields, each as a key path relative to the same object.
using ExclusivePair = std::pair<std::vector<std::string>, std::vector<std::string>>;

// Returns the exclusive pairs that `oneOf` and `not` declare in `object`, including under `allOf`.
std::vector<ExclusivePair> find_exclusive_pairs(const Value& object);

}  // namespace crdsmith::schema
