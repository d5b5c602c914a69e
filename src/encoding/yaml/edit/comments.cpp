#include "encoding/yaml/edit/comments.hpp"

#include <yaml.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "encoding/line_index.hpp"

namespace crdsmith {
namespace {

// The # of a URL fragment follows a letter or a slash, where no comment starts.
bool may_contain_comment(std::string_view text) {
  for (std::size_t offset = 0; (offset = text.find('#', offset)) != std::string_view::npos;
       ++offset) {
    if (offset == 0 || (std::isalpha(static_cast<unsigned char>(text[offset - 1])) == 0 &&
                        text[offset - 1] != '/'))
      return true;
  }
  return false;
}

// libyaml's scanner skips comments, so they are in the gaps between its tokens.
class CommentScanner {
 public:
  explicit CommentScanner(std::string_view text) : text_(text) {
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
  }
  CommentScanner(const CommentScanner&) = delete;
  CommentScanner& operator=(const CommentScanner&) = delete;
  ~CommentScanner() { yaml_parser_delete(&parser_); }

  std::vector<TextRange> scan_comments() {
    for (yaml_token_t token; yaml_parser_scan(&parser_, &token) != 0 && token.type != YAML_NO_TOKEN;
         yaml_token_delete(&token)) {
      const std::size_t gap_begin = offset_;
      const std::size_t token_begin = advance_to_position(token.start_mark);
      add_comments(gap_begin, token_begin);
      // The token of a block scalar includes the comment on its header line.
      if (token.type == YAML_SCALAR_TOKEN && token.data.scalar.style >= YAML_LITERAL_SCALAR_STYLE)
        add_comments(token_begin, find_line_end(token_begin));
      advance_to_position(token.end_mark);
    }
    return std::move(comments_);
  }

 private:
  // A yaml_mark_t counts characters, not bytes.
  std::size_t advance_to_position(const yaml_mark_t& mark) {
    for (; character_index_ < mark.index && offset_ < text_.size(); ++character_index_) {
      for (++offset_; offset_ < text_.size() && (text_[offset_] & 0xC0) == 0x80;) ++offset_;
    }
    return offset_;
  }

  std::size_t find_line_end(std::size_t offset) const {
    while (offset < text_.size() && get_line_break_size(text_.substr(offset)) == 0) ++offset;
    return offset;
  }

  void add_comments(std::size_t begin, std::size_t end) {
    while ((begin = text_.substr(0, end).find('#', begin)) != std::string_view::npos) {
      const std::size_t line_end = find_line_end(begin);
      comments_.emplace_back(
          begin, begin + strip_whitespace(text_.substr(begin, line_end - begin)).size());
      begin = line_end;
    }
  }

  std::string_view text_;
  yaml_parser_t parser_{};
  std::size_t character_index_ = 0;
  std::size_t offset_ = 0;
  std::vector<TextRange> comments_;
};

}  // namespace

std::vector<TextRange> find_comments(std::string_view text) {
  return may_contain_comment(text) ? CommentScanner(text).scan_comments()
                                   : std::vector<TextRange>();
}

}  // namespace crdsmith
