#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace crdsmith::golang {

// Returns the length of the string or rune literal at the start of `text`, or 0 if it is
// unterminated.
std::size_t get_literal_length(std::string_view text);

// Returns the value of an interpreted or raw string literal, or `std::nullopt` if it is malformed.
std::optional<std::string> unquote_string(std::string_view literal);

// Returns the code point of a rune literal, or std::nullopt if it is malformed.
std::optional<char32_t> unquote_rune(std::string_view literal);

// Returns the value of `key` in the struct tag `tag`, or `std::nullopt` if it is absent.
std::optional<std::string> find_tag_value(std::string_view tag, std::string_view key);

}  // namespace crdsmith::golang
