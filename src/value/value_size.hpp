#pragma once

#include <cstddef>

#include "value/value.hpp"

namespace crdsmith {

// The memory use and nesting depth of a Value.
struct ValueSize {
  std::size_t bytes = 0;  // The estimated memory use, including all descendants.
  std::size_t depth = 0;
};

ValueSize compute_value_size(const Value& value);

}  // namespace crdsmith
