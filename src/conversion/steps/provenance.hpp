#pragma once

#include <cstdint>

#include "value/value.hpp"

// Traces values through a conversion: tag values of a copy of the object, convert the copy, and
// read the tags of the result.
//
// A tag is stored in place of the value's source position, as a line number that no file reaches,
// so a conversion without tags costs nothing extra. A tagged value has no source position, and must
// not be used for a diagnostic or a file edit. Comparison and serialization ignore tags.
//
// Every Step must follow this contract:
// - A value that is moved, copied or retyped keeps its position.
// - A value that is computed from other values gets its position from `inherit_position`.
// - A value that comes from the rules file or the annotation keeps its own position.
namespace crdsmith::conversion {

// Valid tags are in [1, 2^31).
using Tag = std::uint32_t;
inline constexpr Tag kNoTag = 0;

// Tags `value`, but not its descendants.
void set_tag(Value& value, Tag tag = 1);
void set_tag_recursively(Value& value, Tag tag = 1);

// Returns kNoTag if `value` is not tagged.
Tag get_tag(const Value& value);
inline bool has_tag(const Value& value) { return get_tag(value) != kNoTag; }

// Returns whether `value` or a descendant is tagged.
bool contains_tag(const Value& value);
// Returns the greatest tag of `value` and its descendants, or kNoTag.
Tag get_max_tag(const Value& value);

// Sets the position of `result` and its descendants to the last position in `input`. That is the
// greatest tag in `input`, if it contains any.
void inherit_position(const Value& input, Value& result);

}  // namespace crdsmith::conversion
