#pragma once

#include <span>
#include <string>
#include <vector>

#include "cel/program.hpp"
#include "cel/syntax/expression.hpp"

namespace crdsmith::cel {

struct CheckResult {
  std::vector<SourceError> errors;
  std::vector<bool> is_variable_read;  // Indexed by declared variable.
  // The number of declared variables plus the maximum number of comprehension variables.
  std::size_t slot_count = 0;
};

// Sets the type of each node of `root`, and resolves names and overloads.
CheckResult check_types(Expression& root, std::span<const Variable> variables,
                        Environment environment);

}  // namespace crdsmith::cel
