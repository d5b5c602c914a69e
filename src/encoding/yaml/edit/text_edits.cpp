#include "encoding/yaml/edit/text_edits.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace crdsmith {
namespace {

using Kind = TemplateAction::Kind;

// Returns the comments and actions in the range of `edit` that are retained, each after a line
// break, and adds the offsets of those that are deleted to `deleted_offsets`.
std::string format_retained_text(const SourceLines& source, const TextEdit& edit,
                                 CommentPolicy comment_policy,
                                 const std::function<bool(std::size_t)>& is_written,
                                 std::vector<std::size_t>& deleted_offsets) {
  const TemplateSyntax& syntax = source.get_syntax();
  std::map<std::size_t, std::size_t> retained;
  for (const auto [begin, end] : source.get_comments(edit.begin, edit.end)) {
    if (is_written(begin)) continue;
    if (comment_policy == CommentPolicy::Remove && begin >= edit.removed_begin) {
      deleted_offsets.push_back(begin);
    } else {
      retained[begin] = end;
    }
  }
  const auto is_inside = [&](std::size_t block) {
    return syntax.get_opening_action({.block = block}).begin >= edit.begin &&
           syntax.get_closing_action(block).end <= edit.end;
  };
  for (const TemplateAction& action : syntax.get_actions(edit.begin, edit.end)) {
    const auto comments = source.get_comments(source.get_line_start(action.begin), action.begin);
    if (!comments.empty() &&
        (retained.contains(comments[0].begin) || is_written(comments[0].begin)))
      continue;
    // A template block that extends outside the range must remain balanced.
    if (action.is_control() && !is_inside(action.block)) {
      retained[action.begin] = action.end;
      continue;
    }
    if (is_written(action.begin)) continue;
    const bool is_removed = action.begin >= edit.removed_begin;
    // Later actions may read an assigned variable.
    const bool is_retained =
        action.kind == Kind::Assignment || (action.kind == Kind::Silent && action.is_standalone) ||
        (action.is_control() &&
         std::ranges::any_of(
             syntax.get_actions(syntax.get_opening_action({.block = action.block}).begin,
                                syntax.get_closing_action(action.block).begin),
             [&](const TemplateAction& inner) {
               return (inner.kind == Kind::Assignment || inner.kind == Kind::Silent) &&
                      !is_written(inner.begin);
             }));
    if (is_retained) retained[action.begin] = action.end;
    if (!is_retained && is_removed) deleted_offsets.push_back(action.begin);
  }
  std::string text;
  for (const auto [begin, end] : retained)
    text.append("\n").append(edit.column, ' ').append(source.get_text(begin, end));
  return replace_all(text, "\r\n", "\n");
}

// Removes the lines of each empty block whose opening action is in `openings`.
std::string remove_empty_blocks(std::string text, const std::set<std::string_view>& openings) {
  for (bool has_removed = true; has_removed;) {
    const TemplateSyntax syntax(text);
    const LineIndex lines(text, LineBreaks::Yaml);
    std::string shortened;
    std::size_t copied = 0;
    for (const TemplateSyntax::Block& block : syntax.get_blocks()) {
      const auto actions =
          syntax.get_all_actions().subspan(block.front(), block.back() - block.front() + 1);
      const TemplateAction& opening = actions.front();
      const auto is_blank = [&](std::size_t begin, std::size_t end) {
        return strip_whitespace(std::string_view(text).substr(begin, end - begin)).empty();
      };
      const auto has_text_between = [&](const TemplateAction& first, const TemplateAction& second) {
        return !is_blank(first.end, second.begin);
      };
      const std::size_t first = lines.get_line_start(opening.begin);
      const std::size_t last = lines.get_next_line_start(actions.back().end);
      if (actions.size() != block.size() || !is_blank(first, opening.begin) ||
          !is_blank(actions.back().end, lines.get_line_end(actions.back().end)) ||
          std::ranges::adjacent_find(actions, has_text_between) != actions.end() ||
          !openings.contains(
              std::string_view(text).substr(opening.begin, opening.end - opening.begin)))
        continue;
      shortened.append(text, copied, first - copied);
      copied = last;
    }
    has_removed = copied > 0;
    text = shortened.append(text, copied);
  }
  return text;
}

}  // namespace

EditedYaml apply_text_edits(const SourceLines& source, std::vector<TextEdit> edits,
                            CommentPolicy comment_policy,
                            const std::function<bool(std::size_t)>& is_written) {
  std::ranges::stable_sort(edits, {},
                           [](const TextEdit& edit) { return std::pair(edit.begin, edit.end); });
  EditedYaml edited;
  std::size_t copied = 0;
  for (TextEdit& edit : edits) {
    if (edit.begin > copied) edited.text += source.get_text(copied, edit.begin);
    edit.begin = std::min(std::max(edit.begin, copied), edit.end);
    std::string remainder =
        format_retained_text(source, edit, comment_policy, is_written, edited.deleted_offsets);
    if (edit.is_inline && !remainder.empty() && source.get_line_end(edit.end) > edit.end)
      remainder.append("\n").append(edit.column, ' ');
    edit.text += remainder;

    edited.text += replace_all(edit.text, "\n", source.get_line_break(edit.begin));
    copied = std::max(copied, edit.end);
  }
  edited.text += source.get_full_text().substr(copied);
  // Lines are erased and inserted with the line break before them, which the first line lacks.
  if (get_line_break_size(source.get_full_text()) == 0)
    edited.text.erase(0, get_line_break_size(edited.text));

  // The enclosing template block is duplicated around each value that is moved out of that block.
  std::set<std::string_view> openings;
  for (const TemplateAction& action : source.get_syntax().get_all_actions()) {
    if (action.kind == Kind::Open && is_written(action.begin))
      openings.insert(source.get_text(action.begin, action.end));
  }
  if (!openings.empty()) edited.text = remove_empty_blocks(std::move(edited.text), openings);
  return edited;
}

}  // namespace crdsmith
