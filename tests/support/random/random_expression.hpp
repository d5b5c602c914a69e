#pragma once

#include <random>
#include <string>

namespace crdsmith::testing {

// The fields that the expressions read, as YAML properties of `self`.
extern const char* const kExpressionFields;

// Returns a CEL expression of type bool. A fraction of the results do not type-check.
std::string make_random_expression(std::mt19937& engine);
// Returns a YAML object with values for `kExpressionFields`.
std::string make_random_expression_input(std::mt19937& engine);

}  // namespace crdsmith::testing
