#pragma once

#include "support/random/random.hpp"
#include "value/value.hpp"

namespace crdsmith::testing {

// Returns an item of x-kubernetes-validations that compiles for `schema` and is often true. It
// reads `oldSelf` only if `has_old_value` is true. Returns null if `schema` has no CEL type.
Value make_random_rule(Random& random, const Value& schema, bool has_old_value);

}  // namespace crdsmith::testing
