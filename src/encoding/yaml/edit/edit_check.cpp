#include "encoding/yaml/edit/edit_check.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

namespace crdsmith {
namespace {

// Maps the offset of each comment and action to a text that does not depend on its indentation.
std::map<std::size_t, std::string> list_comments_and_actions(const SourceLines& source) {
  std::map<std::size_t, std::string> texts;
  for (const auto [begin, end] : source.get_comments(0, source.get_full_text().size()))
    texts[begin] = source.get_text(begin, end);
  for (const TemplateAction& action : source.get_syntax().get_all_actions()) {
    texts[action.begin] = fmt::format("{} {} {}", std::to_underlying(action.kind), action.keyword,
                                      replace_all(action.pipeline, "\r", ""));
  }
  return texts;
}

}  // namespace

std::optional<std::string> find_missing_comment_or_action(
    const SourceLines& before, const SourceLines& after,
    std::span<const std::size_t> deleted_offsets) {
  std::map<std::string, std::ptrdiff_t> counts;
  for (const auto& [offset, text] : list_comments_and_actions(after)) ++counts[text];
  const std::set<std::size_t> deleted(std::from_range, deleted_offsets);
  for (const auto& [offset, text] : list_comments_and_actions(before)) {
    if (deleted.contains(offset) || --counts[text] >= 0) continue;
    return fmt::format("the {} at line {}", text.starts_with('#') ? "comment" : "template action",
                       before.get_line_number(offset));
  }
  return std::nullopt;
}

}  // namespace crdsmith
