#pragma once

#include <cstddef>
#include <string>

#include "support/random/random.hpp"

// Random schemas and CEL validation rules for the tests of the static cost estimate. The rules use
// every function, macro and type, and need not be meaningful.
namespace crdsmith::testing {

// Returns an object schema without CEL validation rules.
Value make_random_sized_schema(Random& random);

// Returns a CEL validation rule for the schema `self`. A small fraction of the results do not
// compile.
std::string make_random_cost_rule(Random& random, const Value& self);

// Returns an openAPIV3Schema that has `rule_count` CEL validation rules at random nodes. Some have
// a messageExpression.
Value make_random_schema_with_rules(Random& random, std::size_t rule_count);

}  // namespace crdsmith::testing
