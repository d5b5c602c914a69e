#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schema/schema.hpp"

// The visibility and the escaped names of an object's fields in a CEL validation rule.
namespace crdsmith::cel {

bool is_reserved_word(std::string_view word);

// Escapes `a-b` as `a__dash__b`, and `if` as `__if__`. Returns `std::nullopt` if `key` has no valid
// escaped form.
std::optional<std::string> escape_field(std::string_view key);
std::optional<std::string> unescape_field(std::string_view name);

// Returns true if the CEL type of `map` is an object with fields, and false if the CEL type is a
// map.
inline bool has_fields(const schema::Schema& map) { return !map.has_value_schema; }

// Returns the schema of the member `key`, or nullptr if CEL cannot access it. In a resource's
// metadata, only name and generateName are accessible.
const schema::Schema* find_visible_member(const schema::Schema& map, std::string_view key);

}  // namespace crdsmith::cel
