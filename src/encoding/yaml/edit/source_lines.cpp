#include "encoding/yaml/edit/source_lines.hpp"

#include <algorithm>

namespace crdsmith {

SourceLines::SourceLines(std::string_view text, std::string_view masked,
                         const TemplateSyntax& syntax)
    : LineIndex(text, LineBreaks::Yaml),
      text_(text),
      syntax_(syntax),
      is_template_(!masked.empty()),
      code_(is_template_ ? masked : text),
      comments_(find_comments(code_)) {
  if (comments_.empty()) return;
  blanked_ = code_;
  code_ = blanked_;
  for (const auto [begin, end] : comments_) blanked_.replace(begin, end - begin, end - begin, ' ');
  // The mask converts lines of standalone actions into comments, which may end in a comment of the
  // source text.
  for (TextRange& comment : comments_) {
    if (text[comment.begin] != '#')
      comment.begin = masked.substr(0, comment.end).find('#', comment.begin + 1);
  }
  std::erase_if(comments_, [](TextRange comment) { return comment.begin >= comment.end; });
}

std::span<const TextRange> SourceLines::get_comments(std::size_t begin, std::size_t end) const {
  const auto first = std::ranges::lower_bound(comments_, begin, {}, &TextRange::begin);
  return {first, std::ranges::lower_bound(first, comments_.end(), end, {}, &TextRange::begin)};
}

std::size_t SourceLines::get_previous_end(std::size_t offset) const {
  const std::size_t line = get_line_start(offset);
  return line == 0 ? 0 : get_line_end(get_line_start(line - 1));
}

std::string_view SourceLines::get_indentation(std::size_t offset) const {
  const std::string_view line = text_.substr(get_line_start(offset));
  return line.substr(0, line.find_first_not_of(" \t"));
}

std::string_view SourceLines::get_line_break(std::size_t offset) const {
  const std::string_view rest = text_.substr(
      get_line_end(offset) < text_.size() ? get_line_end(offset) : get_previous_end(offset));
  const std::size_t size = get_line_break_size(rest);
  // U+2028 and U+2029 stay in the value of a multi-line scalar, unlike the other line breaks.
  return size == 1 || size == 2 ? rest.substr(0, size) : "\n";
}

std::size_t SourceLines::find_entry_begin(const SyntaxNode& parent, const SyntaxNode& entry) const {
  if (parent.is_map) return entry.key_begin;
  return parent.style == SyntaxNode::Style::Flow ? entry.begin : code_.rfind('-', entry.begin - 1);
}

std::size_t SourceLines::find_value_begin(const SyntaxNode& parent, const SyntaxNode& entry) const {
  if (!parent.is_map) return find_entry_begin(parent, entry) + 1;
  // An explicit key may have no colon.
  const std::size_t next = find_next_token(entry.key_end);
  return code_.substr(next).starts_with(':') ? next + 1 : entry.key_end;
}

std::size_t SourceLines::find_next_token(std::size_t offset) const {
  while ((offset = code_.find_first_not_of(" \t\r\n", offset)) != std::string_view::npos) {
    const std::size_t size = get_line_break_size(code_.substr(offset));
    if (size == 0) return offset;
    offset += size;
  }
  return code_.size();
}

bool SourceLines::is_comment_line(std::size_t line) const {
  const std::size_t content = line + get_indentation(line).size();
  return !get_comments(content, content + 1).empty();
}

std::size_t SourceLines::find_comments_start(std::size_t offset, std::size_t limit) const {
  std::size_t line = get_line_start(offset);
  while (line > 0) {
    const std::size_t above = get_line_start(line - 1);
    if (above < limit || !is_comment_line(above) ||
        get_indentation(above).size() > get_column(offset))
      break;
    line = above;
  }
  return line;
}

std::size_t SourceLines::find_preamble_start(std::size_t offset) const {
  std::size_t line = get_line_start(offset);
  while (line > 0) {
    const std::size_t above = get_line_start(line - 1);
    const auto actions = syntax_.get_actions(0, line);
    if (!actions.empty() && actions.back().end > above && actions.back().is_standalone) {
      line = get_line_start(actions.back().begin);
    } else if (is_comment_line(above)) {
      line = above;
    } else {
      break;
    }
  }
  return line;
}

std::size_t SourceLines::find_indented_comments_end(std::size_t offset, std::size_t column) const {
  for (std::size_t line = get_next_line_start(offset);
       line < text_.size() && is_comment_line(line) && get_indentation(line).size() > column;
       line = get_next_line_start(line)) {
    offset = line;
  }
  return get_line_end(offset);
}

std::size_t SourceLines::find_blocks_end(std::size_t since, std::size_t offset) const {
  for (const TemplateBranch branch : syntax_.get_branches(offset)) {
    if (syntax_.get_opening_action({.block = branch.block}).begin >= since)
      return get_line_end(syntax_.get_closing_action(branch.block).end);
  }
  return offset;
}

}  // namespace crdsmith
