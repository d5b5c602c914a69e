#pragma once

#include <string_view>

#include "base/error.hpp"
#include "value/value.hpp"

namespace crdsmith::generators {

// Returns whether `key` is a directive of a strategic merge patch, such as "$patch".
bool is_patch_directive(std::string_view key);

// Returns the field that a $setElementOrder or $deleteFromPrimitiveList directive refers to, or an
// empty string for any other `key`.
std::string_view get_directive_field(std::string_view key);

// Applies the strategic merge patch `patch` to the map `object`. Replaces lists, and so requires
// that `object` contains no list with the patch strategy "merge".
Result<> apply_strategic_merge_patch(Value& object, Value patch);

}  // namespace crdsmith::generators
