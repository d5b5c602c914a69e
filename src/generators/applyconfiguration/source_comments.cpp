#include "generators/applyconfiguration/source_comments.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/text.hpp"
#include "golang/syntax/literals.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

// Returns whether `text`, which follows "//", is a directive such as go:generate or nolint:all.
bool is_comment_directive(std::string_view text) {
  if (text.starts_with("line ") || text.starts_with("extern ") || text.starts_with("export "))
    return true;
  const auto consume_word = [&] {
    return !formats::consume_matching_prefix(text, [](char c) {
              return formats::is_lower(c) || formats::is_digit(c);
            }).empty();
  };
  return consume_word() && formats::consume_prefix(text, ":") && consume_word();
}

// The result starts and ends with text, and has no consecutive empty lines.
CommentLines split_comment_lines(const golang::Comments& comments) {
  CommentLines lines;
  const auto add_line = [&](std::string_view line) {
    line = strip_whitespace(line);
    if (!line.empty() || (!lines.empty() && !lines.back().empty())) lines.push_back(line);
  };
  for (std::string_view comment : comments) {
    if (formats::consume_prefix(comment, "//")) {
      if (!is_comment_directive(comment)) add_line(comment);
      continue;
    }
    comment.remove_prefix(2);
    if (comment.ends_with("*/")) comment.remove_suffix(2);
    std::ranges::for_each(formats::split_text_with_empty_parts(comment, '\n'), add_line);
  }
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

// Returns 0 unless `text` starts with a comment.
std::size_t get_leading_comment_length(std::string_view text) {
  if (text.starts_with("//")) return std::min(text.find('\n'), text.size());
  return text.starts_with("/*") ? std::min(text.find("*/", 2), text.size() - 2) + 2 : 0;
}

}  // namespace

SourceComments::FileIndex::FileIndex(std::string_view text) {
  for (std::size_t offset = 0; (offset = text.find('\n', offset)) != std::string_view::npos;)
    line_ends.push_back(text.data() + offset++);

  const char* last_token = nullptr;  // Null if only whitespace follows the last comment.
  bool is_trailing_group = false;    // The last group starts on a line that has code.
  while (!text.empty()) {
    const char first = text.front();
    const std::size_t comment_length = first == '/' ? get_leading_comment_length(text) : 0;
    if (comment_length == 0) {
      if (first > ' ' || !formats::is_ascii(first)) last_token = text.data();
      const bool is_literal = first == '"' || first == '\'' || first == '`';
      const std::size_t length =
          is_literal ? std::max<std::size_t>(1, golang::get_literal_length(text)) : 1;
      text.remove_prefix(length);
      continue;
    }
    const std::size_t line = get_line_number(text);
    if (last_token != nullptr || groups.empty() ||
        line > groups.back().last_line + (is_trailing_group ? 0 : 1)) {
      is_trailing_group = last_token != nullptr && get_line_number({last_token, 1}) == line;
      groups.push_back({.first_line = line});
    }
    groups.back().comments.push_back(text.substr(0, comment_length));
    text.remove_prefix(comment_length);
    groups.back().last_line = get_line_number(text);
    last_token = nullptr;
  }
}

std::size_t SourceComments::FileIndex::get_line_number(std::string_view range) const {
  return std::ranges::lower_bound(line_ends, range.begin()) - line_ends.begin() + 1;
}

const SourceComments::Group* SourceComments::FileIndex::find_comment_group(
    std::size_t last_line) const {
  const auto found = std::ranges::equal_range(groups, last_line, {}, &Group::last_line);
  return found.empty() ? nullptr : &found.back();
}

const SourceComments::FileIndex& SourceComments::get_index(const golang::SourceFile& file) {
  return indexes_.try_emplace(&file, file.get_text()).first->second;
}

CommentLines SourceComments::get_adjacent_comment_lines(const golang::SourceLocation& location) {
  const FileIndex& index = get_index(*location.file);
  const Group* group = index.find_comment_group(index.get_line_number(location.text) - 1);
  return group != nullptr ? split_comment_lines(group->comments) : CommentLines();
}

CommentLines SourceComments::get_detached_comment_lines(const golang::SourceLocation& location) {
  const FileIndex& index = get_index(*location.file);
  std::size_t line = index.get_line_number(location.text);
  if (const Group* adjacent = index.find_comment_group(line - 1)) line = adjacent->first_line;
  const Group* group = line > 2 ? index.find_comment_group(line - 2) : nullptr;
  return group != nullptr ? split_comment_lines(group->comments) : CommentLines();
}

std::string_view strip_unicode_whitespace(std::string_view text) {
  static constexpr auto kSpaces = std::to_array<std::string_view>(
      {" ",      "\t",     "\r",     "\v",     "\f",     "\u0085", "\u00a0", "\u1680",
       "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006", "\u2007",
       "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"});
  const auto is_graphic = [](char c) { return c > ' ' && formats::is_ascii(c); };
  for (std::size_t size = 0; size != text.size() && !text.empty();) {
    if (is_graphic(text.front()) && is_graphic(text.back())) break;
    size = text.size();
    for (const std::string_view space : kSpaces) {
      formats::consume_prefix(text, space);
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

}  // namespace crdsmith::generators
