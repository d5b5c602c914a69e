#pragma once

#include <cstddef>
#include <string_view>

// kubectl splits a file at each line that starts with --- before it parses any YAML.
namespace crdsmith {

// Whether the parts of `text` before and after offset `line` can be parsed separately. Returns true
// at a separator, which is --- with an optional comment, unless the separator follows another
// separator or a directive.
bool starts_document(std::string_view text, std::size_t line);

// Removes the first document from `text` and returns it, without parsing it.
std::string_view take_document(std::string_view& text);

// The text from one separator up to the next.
struct YamlSegment {
  std::size_t begin = 0;    // Offset of the separator line, or zero if the text starts without one.
  std::size_t content = 0;  // Offset of the line after the separator; `begin` if there is none.
  std::size_t content_end = 0;  // Excludes directives after the document, which kubectl ignores.
  std::size_t end = 0;
  // Offsets of lines that kubectl rejects. `invalid_separator` starts with --- but is not a
  // separator. `directive` has no document before it; the segment then includes the next ---.
  std::size_t invalid_separator = std::string_view::npos;
  std::size_t directive = std::string_view::npos;
};

// Returns the segment of `text` that starts at offset `begin`.
YamlSegment find_segment(std::string_view text, std::size_t begin);

}  // namespace crdsmith
