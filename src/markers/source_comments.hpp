#pragma once

#include <cstddef>
#include <string_view>

#include "golang/syntax/comments.hpp"

namespace crdsmith::markers {

// Returns whether a later line in the comment group of `comments[index]` is a commented-out field
// or type declaration.
bool precedes_commented_out_code(const golang::Comments& comments, std::size_t index);

// Returns the `//` comments of the Go source `code`. Skips string and rune literals.
golang::Comments find_line_comments(std::string_view code);

}  // namespace crdsmith::markers
