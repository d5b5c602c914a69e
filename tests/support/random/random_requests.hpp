#pragma once

#include <string>

#include "support/random/random.hpp"
#include "value/value.hpp"

namespace crdsmith::testing {

// Returns a value for the OpenAPI schema `node`, with nulls and with values that are valid only
// because the API server validates leniently. It uses no validator, so many results are invalid.
Value make_random_input(const Value& node, Random& random);

// Serializes `input`, a result of `make_random_input`. A float with no fractional part is formatted
// like `1.0`.
std::string serialize_input(const Value& input);

}  // namespace crdsmith::testing
