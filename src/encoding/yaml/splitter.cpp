#include "encoding/yaml/splitter.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "base/text_file.hpp"
#include "encoding/line_scan.hpp"

namespace crdsmith {
namespace {

constexpr std::string_view kMarker = "---";

// The characters for which Go's unicode.IsSpace returns true.
constexpr auto kSpaces = std::to_array<std::string_view>(
    {" ",      "\t",     "\r",     "\v",     "\f",     "\u0085", "\u00A0", "\u1680",
     "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007",
     "\u2008", "\u2009", "\u200A", "\u2028", "\u2029", "\u202F", "\u205F", "\u3000"});

// Whether `text` starts with a line that consists of --- and an optional comment.
bool starts_with_separator(std::string_view text) {
  if (!text.starts_with(kMarker)) return false;
  for (text.remove_prefix(kMarker.size()); !text.empty() && text[0] != '\n' && text[0] != '#';) {
    const auto* const space = std::ranges::find_if(
        kSpaces, [&](std::string_view candidate) { return text.starts_with(candidate); });
    if (space == kSpaces.end()) return false;
    text.remove_prefix(space->size());
  }
  return true;
}

// Removes the last line from `text`, which ends in a line feed, and returns it.
std::string_view take_last_line(std::string_view& text) {
  const std::size_t begin = text.substr(0, text.size() - 1).rfind('\n') + 1;
  return std::exchange(text, text.substr(0, begin)).substr(begin);
}

struct Directives {
  std::size_t offset = std::string_view::npos;  // The offset of the first directive.
  bool follows_content = false;
};

// Finds the directives at the end of `text`, ignoring comments and blank lines.
Directives find_trailing_directives(std::string_view text) {
  Directives directives;
  while (!text.empty() && !directives.follows_content) {
    const std::string_view line = take_last_line(text);
    if (line.starts_with("%YAML") || line.starts_with("%TAG")) {
      directives.offset = text.size();
    } else {
      directives.follows_content =
          !strip_whitespace(line).empty() && !strip_whitespace(line).starts_with('#');
    }
  }
  return directives;
}

}  // namespace

bool starts_document(std::string_view text, std::size_t line) {
  const std::string_view rest = text.substr(line);
  // The rest of an unterminated line may not have been read yet.
  if (!starts_with_separator(rest) || !rest.contains('\n') || is_utf16(text)) return false;
  std::string_view before = text.substr(0, line);
  return find_trailing_directives(before).offset == std::string_view::npos &&
         !starts_with_separator(take_last_line(before));
}

std::string_view take_document(std::string_view& text) {
  std::size_t end = 0;
  do {
    end = find_next_line_within_indent(text, end, 0);
  } while (end < text.size() && !starts_document(text, end));
  return std::exchange(text, text.substr(end)).substr(0, end);
}

YamlSegment find_segment(std::string_view text, std::size_t begin) {
  YamlSegment segment{begin, begin, text.size(), text.size()};
  if (starts_with_separator(text.substr(begin)))
    segment.content = std::min(text.find('\n', begin), text.size() - 1) + 1;
  for (std::size_t line = segment.content; line < text.size();
       line = find_next_line_within_indent(text, line, 0)) {
    if (!text.substr(line).starts_with(kMarker)) continue;
    if (!starts_with_separator(text.substr(line))) {
      segment.invalid_separator = std::min(segment.invalid_separator, line);
      continue;
    }
    const Directives directives =
        find_trailing_directives(text.substr(segment.content, line - segment.content));
    const bool has_directives = directives.offset != std::string_view::npos;
    if (has_directives && !directives.follows_content) {
      segment.directive = segment.content + directives.offset;
      continue;
    }
    segment.content_end = has_directives ? segment.content + directives.offset : line;
    segment.end = line;
    break;
  }
  return segment;
}

}  // namespace crdsmith
