#pragma once

#include "value/path.hpp"

namespace crdsmith::conversion {

// The effect of a conversion step or a field rule on one field. `from` and `to` are equal if only
// the value changes, and both are empty if nothing changes.
struct FieldMove {
  Path from;  // Empty if the field is added with an initial value.
  Path to;    // Empty if the field is removed.
};

}  // namespace crdsmith::conversion
