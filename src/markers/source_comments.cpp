#include "markers/source_comments.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "golang/syntax/declarations.hpp"
#include "golang/syntax/literals.hpp"
#include "golang/types/type_system.hpp"

namespace crdsmith::markers {
namespace {

// Returns true if `word` is a predeclared, composite or qualified type. Other type names are
// indistinguishable from comment text.
bool is_likely_go_type(std::string_view word) {
  const std::string_view identifier = golang::get_leading_identifier(word);
  const std::string_view suffix = word.substr(identifier.size());
  return word.starts_with('*') || word.starts_with("[]") || word.starts_with("map[") ||
         !golang::get_json_type(word).empty() ||
         (!identifier.empty() && suffix.size() > 1 && suffix.starts_with('.') &&
          golang::get_leading_identifier(suffix.substr(1)) == suffix.substr(1));
}

bool is_commented_out_code(std::string_view comment) {
  const std::string line = replace_all(strip_whitespace(comment.substr(2)), "\t", " ");
  const std::vector<std::string> words = split_nonempty_parts(line, ' ');
  if (words.size() < 2 || line.starts_with('+')) return false;
  if (line.contains("`json:\"") || line.contains("`protobuf:\"")) return true;
  if (words[0] == "type") return words.size() == 3 || line.ends_with('{') || line.ends_with('}');
  return words.size() == 2 && golang::get_leading_identifier(words[0]) == words[0] &&
         is_likely_go_type(words[1]);
}

}  // namespace

bool precedes_commented_out_code(const golang::Comments& comments, std::size_t index) {
  for (++index; index < comments.size(); ++index) {
    const std::string_view gap(comments[index - 1].end(), comments[index].begin());
    if (!strip_whitespace(gap).empty() || std::ranges::count(gap, '\n') > 1) break;
    if (is_commented_out_code(comments[index])) return true;
  }
  return false;
}

golang::Comments find_line_comments(std::string_view code) {
  golang::Comments comments;
  for (std::size_t offset = 0; (offset = code.find_first_of("/\"'`")) != code.npos;) {
    code.remove_prefix(offset);
    std::size_t length = 1;
    if (code.starts_with("//")) {
      length = comments.emplace_back(code.substr(0, code.find('\n'))).size();
    } else if (code.starts_with("/*")) {
      length = std::min(code.find("*/", 2), code.size() - 2) + 2;
    } else if (code.front() != '/') {
      length = std::max<std::size_t>(1, golang::get_literal_length(code));
    }
    code.remove_prefix(length);
  }
  return comments;
}

}  // namespace crdsmith::markers
