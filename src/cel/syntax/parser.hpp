#pragma once

#include <expected>
#include <string_view>

#include "cel/environment.hpp"
#include "cel/syntax/expression.hpp"

namespace crdsmith::cel {

// The API server's limit, which also bounds the depth of every recursion over an Expression.
inline constexpr std::size_t kMaxNesting = 250;

// Parses `source` and expands macros. Constants are allocated in the current Arena.
std::expected<Expression, SourceError> parse_expression(std::string_view source,
                                                        Environment environment = {});

}  // namespace crdsmith::cel
