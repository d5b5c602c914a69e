#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/text.hpp"
#include "crdsmith/value.hpp"

namespace crdsmith {

// Parsers reject deeper nesting, which also bounds every recursion over a Value.
inline constexpr std::size_t kMaxDepth = 1000;

// Returns "FILE:LINE:COLUMN", or "FILE" if `position` is unknown.
std::string format_location(std::string_view file, Position position);

}  // namespace crdsmith
