#pragma once

#include <string_view>
#include <vector>

#include "conversion/converter.hpp"

namespace crdsmith::conversion {

// Returns the paths of the values of `object` that version `to` preserves only in the annotation.
// Ignores list order, the format of a number, renamed enum values, nulls and empty lists. Also
// ignores a value whose scalars are all in the converted object, even if it does not convert back.
Result<std::vector<Path>> find_lost_values(const Converter& converter, Value object,
                                           std::string_view to);

}  // namespace crdsmith::conversion
