#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace crdsmith {

// Elements [old_begin, old_end) are replaced by [new_begin, new_end).
struct Hunk {
  std::size_t old_begin = 0;
  std::size_t old_end = 0;
  std::size_t new_begin = 0;
  std::size_t new_end = 0;
};

// Returns a shortest edit script between two sequences, by Myers' algorithm. `is_equal` compares an
// old index with a new index. Returns a single hunk if the edit count exceeds an internal limit.
std::vector<Hunk> compute_hunks(std::size_t old_size, std::size_t new_size,
                                const std::function<bool(std::size_t, std::size_t)>& is_equal);

// Returns the output of `diff -u`, which is empty if `old_text` equals `new_text`.
std::string format_unified_diff(std::string_view name, std::string_view old_text,
                                std::string_view new_text);

}  // namespace crdsmith
