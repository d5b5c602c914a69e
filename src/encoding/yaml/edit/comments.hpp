#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace crdsmith {

// The byte offsets [begin, end) of a part of a text.
struct TextRange {
  std::size_t begin = 0;
  std::size_t end = 0;
};

// Returns the comments of the valid YAML `text` in order, each from its # to its last
// non-whitespace character.
std::vector<TextRange> find_comments(std::string_view text);

}  // namespace crdsmith
