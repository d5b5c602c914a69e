#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "value/value.hpp"

// Formats scalars in block YAML as Kubernetes' Go tools do.
namespace crdsmith {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

enum class Quoting : std::uint8_t { None, Single, Double, Literal };

Quoting choose_quoting(std::string_view text);

// Returns `text` on one line, escaped and enclosed in `quote_character`, which is ' or ".
std::string quote_yaml_string(std::string_view text, char quote_character);

// Returns a key of a block map, quoted if necessary.
std::string format_key(std::string_view key);

// Returns the number of code points in `text`, which is the width in columns.
std::size_t count_characters(std::string_view text);

// Formats null, a boolean, a number, or an empty list or map.
std::string format_non_string_value(const Value& value);

}  // namespace crdsmith
