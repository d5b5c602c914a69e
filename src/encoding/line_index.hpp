#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace crdsmith {

// LineFeed recognizes LF and CRLF. YAML 1.1 also ends a line at CR, U+0085, U+2028 and U+2029.
enum class LineBreaks : std::uint8_t { LineFeed, Yaml };

// Returns the size in bytes of the YAML line break that `text` starts with, or 0.
std::size_t get_line_break_size(std::string_view text);

// Finds the line that contains a byte offset, in logarithmic time.
class LineIndex {
 public:
  explicit LineIndex(std::string_view text, LineBreaks breaks = LineBreaks::LineFeed);

  // Returns the 1-based number of the line that contains `offset`.
  std::size_t get_line_number(std::size_t offset) const;
  std::size_t get_line_start(std::size_t offset) const {
    return starts_[get_line_number(offset) - 1];
  }
  // Returns the offset of the line break, or `offset` if `offset` is inside the line break.
  std::size_t get_line_end(std::size_t offset) const;
  // Returns the size of the text if `offset` is on the last line.
  std::size_t get_next_line_start(std::size_t offset) const;

 private:
  std::vector<std::size_t> starts_{0};
  std::vector<std::size_t> ends_;  // The last element is the size of the text.
};

}  // namespace crdsmith
