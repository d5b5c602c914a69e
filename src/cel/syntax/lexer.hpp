#pragma once

#include <cstdint>
#include <expected>
#include <string_view>
#include <vector>

#include "cel/syntax/expression.hpp"

namespace crdsmith::cel {

struct Token {
  enum class Kind : std::uint8_t { End, Word, Symbol, Int, Uint, Double, String, Bytes };

  Kind kind = Kind::End;
  std::size_t offset = 0;
  std::string_view text;  // For a string or bytes, the unquoted value in the current Arena.
};

// The last token is End.
std::expected<std::vector<Token>, SourceError> tokenize(std::string_view source);

}  // namespace crdsmith::cel
