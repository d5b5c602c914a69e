#pragma once

#include <vector>

#include "base/error.hpp"
#include "cel/syntax/expression.hpp"

// The API server's compile-time processing of the literals in a checked expression.
namespace crdsmith::cel {

// Returns errors for lists and maps of mixed types, and invalid durations, timestamps and patterns.
std::vector<SourceError> check_literals(const Expression& root);

// Evaluates constant lists, maps and conversions into the current Arena, so their cost is zero.
Result<> fold_constants(Expression& node);

}  // namespace crdsmith::cel
