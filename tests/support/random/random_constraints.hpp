#pragma once

#include "support/random/random.hpp"
#include "value/value.hpp"

namespace crdsmith::testing {

// Returns an openAPIV3Schema with `spec` and `status` that uses random keywords, extensions,
// defaults and CEL validation rules. The API server accepts it, unless the estimated cost of a CEL
// validation rule is too high.
Value make_random_constrained_schema(Random& random);

}  // namespace crdsmith::testing
