#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Line scans on the hot path of large inputs, written as loops that compilers vectorize.
namespace crdsmith {

std::uint32_t count_lines(std::string_view text);

// Returns the offset of the first line after `from` that has a character other than a space in
// column 0 or column `indent`, or the size of `text`. Lines that are indented deeper are skipped.
std::size_t find_next_line_within_indent(std::string_view text, std::size_t from,
                                         std::size_t indent);

// Returns the offset of the last line in (from, before) that begins with -- or {, or 0 if there is
// none.
std::size_t find_previous_document_start(std::string_view text, std::size_t from,
                                         std::size_t before);

}  // namespace crdsmith
