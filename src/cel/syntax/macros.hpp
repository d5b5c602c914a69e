#pragma once

#include <expected>

#include "cel/environment.hpp"
#include "cel/syntax/expression.hpp"

namespace crdsmith::cel {

// Replaces `call` with a presence test or comprehension if its name and arity match a macro.
std::expected<void, SourceError> expand_macro(Expression& call, Environment environment);

std::vector<std::string_view> get_macro_names(Environment environment);

}  // namespace crdsmith::cel
