#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "golang/syntax/comments.hpp"

namespace crdsmith::generators {

// Converts `doc` to a schema description. Omits markers, directives and TODO lines, and stops at a
// line that starts with "---".
std::string format_description(const golang::Comments& doc);

// Truncates `description` to approximately `max_bytes` bytes: at a sentence boundary if possible,
// or else at a word boundary.
std::string truncate_description(std::string_view description, std::size_t max_bytes);

}  // namespace crdsmith::generators
