#pragma once

#include <string_view>
#include <vector>

#include "golang/syntax/scanner.hpp"

namespace crdsmith::golang {

// One top-level declaration of a Go file, not yet parsed.
struct Declaration {
  std::string_view trivia;  // The preceding comments and whitespace.
  std::string_view text;
  std::string_view keyword;
  std::string_view name;         // Empty for a group or a method.
  std::string_view method_name;  // Empty unless the declaration is a method.
};

// Splits `source` without reading the tokens inside brackets, so that callers can parse only the
// declarations that they need. The last element has only `trivia`.
std::vector<Declaration> split_declarations(std::string_view source);

}  // namespace crdsmith::golang
