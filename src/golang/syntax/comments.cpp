#include "golang/syntax/comments.hpp"

#include <utility>

namespace crdsmith::golang {

CommentGroups group_comments(std::string_view text, PrecedingToken preceding) {
  CommentGroups groups;
  const auto close_group = [&] {
    if (groups.doc.empty()) return;
    groups.earlier.append_range(groups.block);
    groups.block = std::exchange(groups.doc, {});
  };
  bool is_first_line = preceding != PrecedingToken::None;
  std::size_t newline_count = 0;
  for (std::size_t offset = 0; offset < text.size();) {
    if (text[offset] != '/') {
      if (text[offset++] != '\n') continue;
      if (std::exchange(is_first_line, false) || ++newline_count > 1) close_group();
      continue;
    }
    const bool is_block = text.substr(offset).starts_with("/*");
    const std::size_t terminator = is_block ? text.find("*/", offset + 2) : text.find('\n', offset);
    const std::size_t end =
        terminator == std::string_view::npos ? text.size() : terminator + (is_block ? 2 : 0);
    (is_first_line && preceding == PrecedingToken::Declaration ? groups.trailing : groups.doc)
        .push_back(text.substr(offset, end - offset));
    newline_count = 0;
    offset = end;
  }
  if (newline_count != 1) close_group();
  return groups;
}

CommentGroups CommentScanner::get_preceding_comments(std::string_view item) {
  return group_comments({std::exchange(end_, item.end()), item.begin()},
                        std::exchange(preceding_, PrecedingToken::Declaration));
}

}  // namespace crdsmith::golang
