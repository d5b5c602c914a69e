#pragma once

#include <span>

#include "cel/program.hpp"
#include "cel/syntax/expression.hpp"

namespace crdsmith::cel {

// Evaluates the checked expression `root` and computes its cost as the API server does. `slots`
// contains the variables, followed by storage for comprehension variables.
EvaluationResult evaluate_expression(const Expression& root, std::span<Datum> slots);

}  // namespace crdsmith::cel
