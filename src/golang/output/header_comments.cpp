#include "golang/output/header_comments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "base/text.hpp"
#include "golang/syntax/scanner.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::golang {
namespace {

std::string_view strip_line_end(std::string_view line) {
  return line.substr(0, line.find_last_not_of(" \t\v\f") + 1);
}

// Returns the common prefix of `line` and `margin` that consists of whitespace and asterisks.
std::string_view get_common_comment_prefix(std::string_view margin, std::string_view line) {
  const std::string_view common(margin.begin(), std::ranges::mismatch(margin, line).in1);
  return common.substr(0, common.find_first_not_of(" \t*"));
}

// Returns the prefix of `margin` that gofmt removes from the lines of a block comment. The
// remainder is the indentation relative to the /* that starts `first_line`.
std::string_view get_removed_comment_prefix(std::string_view margin, std::string_view first_line) {
  const auto remove_suffix = [&](std::string_view suffix) {
    const bool is_found = margin.ends_with(suffix);
    if (is_found) margin.remove_suffix(suffix.size());
    return is_found;
  };
  const std::string_view first_text = strip_line_end(first_line.substr(2));
  if (margin.contains('*')) {
    margin = margin.substr(0, margin.find('*'));
    remove_suffix(" ");
  } else if (first_text.empty()) {
    std::ignore = std::ranges::any_of(std::array{"   ", "  ", " ", "\t"}, remove_suffix);
  } else {
    const std::string gap(first_text.substr(0, first_text.find_first_not_of(" \t")));
    remove_suffix(gap.starts_with('\t') ? gap : "  " + gap);
  }
  return margin;
}

std::string format_block_comment(std::string_view comment) {
  const std::vector<std::string_view> lines = formats::split_text_with_empty_parts(comment, '\n');
  if (lines.size() == 1) return std::string(comment);
  const auto inner_lines = std::span(lines).subspan(1, lines.size() - 2);
  std::optional<std::string_view> inner_margin;
  for (const std::string_view line : inner_lines) {
    if (!strip_line_end(line).empty())
      inner_margin = get_common_comment_prefix(inner_margin.value_or(line), line);
  }
  const std::string_view last_line = lines.back();
  const std::string_view margin =
      inner_margin.value_or(get_common_comment_prefix(last_line, last_line));
  std::string_view removed = get_removed_comment_prefix(margin, lines.front());
  const bool has_closing_line = strip_whitespace(last_line) == "*/";
  if (!has_closing_line) removed = get_common_comment_prefix(removed, last_line);

  std::string result = std::string(strip_line_end(lines.front())) + '\n';
  for (const std::string_view line : inner_lines) {
    result += strip_line_end(line.substr(std::min(removed.size(), line.size())));
    result += '\n';
  }
  if (has_closing_line) return result + (margin.contains('*') ? " */" : "*/");
  return result.append(last_line.substr(removed.size()));
}

}  // namespace

Result<std::string> format_header_comments(std::string_view text) {
  const std::string source = replace_all(text, "\r", "");
  std::string result;
  for (std::string_view remaining = source;;) {
    const std::string_view gap = formats::consume_matching_prefix(remaining, formats::is_space);
    if (remaining.empty()) return result.empty() ? result : result + '\n';
    const std::string_view comment = remaining.substr(0, get_comment_length(remaining));
    const bool is_block = comment.starts_with("/*");
    if (comment.empty() || (is_block && !comment.substr(2).ends_with("*/"))) {
      return make_bad_input_error(
          fmt::format("line {} of the header is not a complete Go comment",
                      std::count(std::string_view(source).begin(), remaining.begin(), '\n') + 1),
          "start each line with //, or enclose the text in /* and */");
    }
    const std::ptrdiff_t line_break_count = std::ranges::count(gap, '\n');
    if (!result.empty())
      result += line_break_count == 0 ? " " : line_break_count == 1 ? "\n" : "\n\n";
    result += is_block ? format_block_comment(comment) : std::string(strip_line_end(comment));
    remaining.remove_prefix(comment.size());
  }
}

}  // namespace crdsmith::golang
