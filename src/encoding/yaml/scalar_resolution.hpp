#pragma once

#include <string>
#include <string_view>

#include "value/value.hpp"

namespace crdsmith {

// Resolves an unquoted scalar as Kubernetes does, by YAML 1.1: `on` is true and `010` is 8.
Value resolve_plain_scalar(std::string_view text);

// Whether `text` is an integer that fits uint64 but not int64.
bool is_unsigned_integer(std::string_view text);

// Whether kubectl accepts `text` under the tag !!`type`, such as "int" or "timestamp".
bool matches_tag(std::string_view text, std::string_view type);

// Returns the JSON key that kubectl converts `key`, a string, number or boolean, to. A float is
// formatted with 32-bit precision.
std::string format_key(const Value& key);

}  // namespace crdsmith
