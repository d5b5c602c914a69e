#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/helm/template_syntax.hpp"
#include "encoding/line_index.hpp"
#include "encoding/yaml/edit/comments.hpp"
#include "encoding/yaml/yaml_reader.hpp"

namespace crdsmith {

// The lines, comments and template actions of a YAML text, by byte offset. A line's end offset
// excludes its line break. The constructor's arguments must outlive the instance.
class SourceLines : public LineIndex {
 public:
  // For a file that is not a template, `masked` is empty and `syntax` has no actions.
  SourceLines(std::string_view text, std::string_view masked, const TemplateSyntax& syntax);

  bool is_template() const { return is_template_; }
  const TemplateSyntax& get_syntax() const { return syntax_; }
  std::string_view get_full_text() const { return text_; }
  // The text with actions masked, and with spaces in place of comments and standalone actions.
  std::string_view get_code() const { return code_; }

  std::string_view get_text(std::size_t begin, std::size_t end) const {
    return text_.substr(begin, end - begin);
  }
  // Returns the YAML comments that start in [begin, end).
  std::span<const TextRange> get_comments(std::size_t begin, std::size_t end) const;

  std::size_t get_previous_end(std::size_t offset) const;
  std::size_t get_column(std::size_t offset) const { return offset - get_line_start(offset); }
  // Returns the white space that the line of `offset` starts with.
  std::string_view get_indentation(std::size_t offset) const;
  bool is_first_on_line(std::size_t offset) const {
    return get_indentation(offset).size() == get_column(offset);
  }
  // Returns the line break to write at `offset`.
  std::string_view get_line_break(std::size_t offset) const;

  // Returns the offset of the key or dash of `entry`, which is a child of `parent`.
  std::size_t find_entry_begin(const SyntaxNode& parent, const SyntaxNode& entry) const;
  // Returns the offset after the colon or dash of `entry`, in a block `parent`.
  std::size_t find_value_begin(const SyntaxNode& parent, const SyntaxNode& entry) const;
  // Returns the offset of the first character at or after `offset` that is part of a YAML token.
  std::size_t find_next_token(std::size_t offset) const;

  // Returns the start of the comment lines directly above `offset` that are indented no deeper than
  // its line and do not start before `limit`. If there are none, returns the start of the line of
  // `offset`.
  std::size_t find_comments_start(std::size_t offset, std::size_t limit) const;
  // Returns the start of the comment lines and standalone actions directly above `offset`.
  std::size_t find_preamble_start(std::size_t offset) const;
  // Returns the end of the comment lines below `offset` that are indented deeper than `column`. If
  // there are none, returns the end of the line of `offset`.
  std::size_t find_indented_comments_end(std::size_t offset, std::size_t column) const;
  // Returns the end of the line that closes the template blocks that enclose `offset` and were
  // opened after `since`, or `offset` if there is none.
  std::size_t find_blocks_end(std::size_t since, std::size_t offset) const;

 private:
  bool is_comment_line(std::size_t line) const;

  std::string_view text_;
  const TemplateSyntax& syntax_;
  bool is_template_;
  // The buffer that `code_` points into, unless `code_` equals the source text.
  std::string blanked_;
  std::string_view code_;
  std::vector<TextRange> comments_;
};

}  // namespace crdsmith
