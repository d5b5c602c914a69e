#include "encoding/yaml/edit/entry_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <ranges>

#include "encoding/helm/template_mask.hpp"
#include "encoding/yaml/scalar_format.hpp"

namespace crdsmith {
namespace {

std::string start_line(std::size_t column) { return "\n" + std::string(column, ' '); }

std::size_t shift_column(std::size_t column, std::size_t from, std::size_t to) {
  return std::max(column + to, from) - from;
}

// Returns `branches` if `context` is a prefix of `branches`. Otherwise returns `context`, so that
// the text is written unconditionally.
BranchPath extend_context(const BranchPath& context, const BranchPath& branches) {
  return get_common_prefix(context, branches) == context ? branches : context;
}

// Returns the first source line that any part of `value` was parsed from.
std::uint32_t find_first_line(const Value& value, const SourceMap& sources) {
  if (!sources.find_entries(value).empty()) return value.position().line;
  std::uint32_t line = std::numeric_limits<std::uint32_t>::max();
  for (const Value& item : value.items()) line = std::min(line, find_first_line(item, sources));
  for (const Member& member : value.members())
    line = std::min(line, find_first_line(member.value, sources));
  return line;
}

}  // namespace

void EntryWriter::reserve_comments(const Value& value) {
  if (!sources_.contains_entry(value)) return;
  for (const SourceEntry* entry : sources_.find_entries(value)) {
    reserved_ends_.insert(source_.get_line_end(entry->begin));
    if (*entry->value != value) continue;
    reserved_ends_.insert(source_.get_line_end(entry->node->end));
    moved_.insert(entry->node);
  }
  for (const Value& item : value.items()) reserve_comments(item);
  for (const Member& member : value.members()) reserve_comments(member.value);
}

std::string EntryWriter::write_entry(const std::string* key, const Value& value, std::size_t column,
                                     std::size_t offset) {
  const BranchPath& context = source_.get_syntax().get_branches(offset);
  BranchPath open = context;
  std::string text;
  append_entry(key, value, column, context, open, text);
  return text + switch_branches(open, context, column);
}

std::string EntryWriter::write_value(bool is_member, const Value& value, std::size_t offset,
                                     std::size_t value_column) {
  const Target target{nullptr, is_member, source_.get_column(offset), value_column};
  const auto entries = sources_.find_entries(value);
  if (entries.size() == 1 && can_copy(*entries.front(), value, is_member))
    return copy_value(*entries.front(), target.column);
  return format_value(value, target, source_.get_syntax().get_branches(offset));
}

std::string EntryWriter::write_flow_scalar(const Value& value) {
  const auto entries = sources_.find_entries(value);
  if (entries.size() != 1 || *entries.front()->value != value) return value.text();
  const SyntaxNode& node = *entries.front()->node;
  const std::string_view text = source_.get_text(node.begin, node.end);
  if (entries.front()->parent->style != SyntaxNode::Style::Flow && !text.starts_with('"') &&
      !text.starts_with('\''))
    return value.text();
  for (const TemplateAction& action : source_.get_syntax().get_actions(node.begin, node.end))
    written_.insert(action.begin);
  return std::string(text);
}

void EntryWriter::append_comments(std::size_t begin, std::size_t end, std::string& value_text) {
  const std::size_t first_end = std::min(value_text.find('\n'), value_text.size());
  const bool opens_block = first_end == 0 || value_text.starts_with(" |");
  // If `opens_block` is false, the last line of `value_text` may be inside a nested block scalar.
  if (!opens_block && value_text.contains(" |")) return;
  // A line can end in at most one comment.
  if (value_text.substr(0, opens_block ? first_end : std::string::npos).contains(" #")) return;
  for (const TextRange comment : source_.get_comments(begin, end)) {
    if (!written_.insert(comment.begin).second) continue;
    const std::size_t gap = source_.get_full_text().find_last_not_of(" \t", comment.begin - 1) + 1;
    value_text.insert(opens_block ? first_end : value_text.size(),
                      gap < comment.begin ? std::string(source_.get_text(gap, comment.end))
                                          : " " + std::string(source_.get_text(gap, comment.end)));
  }
}

bool EntryWriter::can_copy(const SourceEntry& entry, const Value& value, bool is_member) const {
  const SyntaxNode& node = *entry.node;
  if (*entry.value != value) return false;
  if (options_.avoids_block_scalars &&
      source_.get_syntax().get_actions(entry.begin, node.end).empty())
    return false;
  if (entry.parent->style == SyntaxNode::Style::Flow)
    return node.begin < node.end && source_.get_line_end(node.begin) >= node.end;
  // A block collection is formatted differently after a key and after a dash.
  return node.children.empty() || node.style == SyntaxNode::Style::Flow ||
         entry.parent->is_map == is_member;
}

// Returns the text after the colon or dash of `entry`, indented for a key or dash in `column`.
std::string EntryWriter::copy_value(const SourceEntry& entry, std::size_t column) {
  const SyntaxNode& node = *entry.node;
  copied_.insert(&node);
  const bool is_in_flow = entry.parent->style == SyntaxNode::Style::Flow;
  const std::size_t begin = is_in_flow ? node.begin : source_.find_value_begin(*entry.parent, node);
  const std::size_t end = is_in_flow ? node.end : source_.get_line_end(std::max(begin, node.end));
  const std::size_t old_column = is_in_flow ? column : source_.get_column(entry.begin);
  const TemplateSyntax& syntax = source_.get_syntax();
  for (const TextRange comment : source_.get_comments(begin, end)) written_.insert(comment.begin);
  for (const TemplateAction& action : syntax.get_actions(begin, end)) written_.insert(action.begin);

  std::string text = is_in_flow ? " " : "";
  for (std::size_t cursor = begin;;) {
    const std::size_t line_end = std::min(source_.get_line_end(cursor), end);
    const auto earlier = syntax.get_actions(begin, line_end);
    // An action that started on an earlier line may have its `indent` on the current line.
    for (const TemplateAction& action :
         earlier | std::views::drop(std::max<std::ptrdiff_t>(
                       std::ssize(syntax.get_actions(begin, cursor)) - 1, 0))) {
      if (!action.indent || action.indent->begin < cursor || action.indent->begin >= line_end)
        continue;
      text += source_.get_text(cursor, action.indent->begin);
      text += std::to_string(shift_column(action.indent->width, old_column, column));
      cursor = action.indent->end;
    }
    text += source_.get_text(cursor, line_end);
    if (line_end == end) return text;

    cursor = source_.get_next_line_start(line_end);
    const std::string_view line_break = source_.get_text(line_end, cursor);
    text += line_break.size() == 3 ? line_break : "\n";
    const std::size_t margin =
        std::min(source_.get_full_text().find_first_not_of(' ', cursor), end) - cursor;
    const auto leading = syntax.get_actions(cursor + margin, cursor + margin + 1);
    const auto indent = leading.empty() ? std::nullopt : leading[0].indent;
    // The leading spaces before an `indent` action add to the indentation that the action prints.
    const bool keeps_margin = source_.get_line_end(cursor) == cursor ||
                              (!earlier.empty() && earlier.back().end > cursor) ||
                              (indent && !indent->starts_line);
    text.append(keeps_margin ? margin : shift_column(margin, old_column, column), ' ');
    cursor += margin;
  }
}

std::string EntryWriter::format_value(const Value& value, const Target& target,
                                      const BranchPath& branches) {
  const auto escape = [&](const std::string& text) {
    return source_.is_template() ? escape_braces(text) : text;
  };
  if (value.members().empty() && value.items().empty() && options_.avoids_block_scalars &&
      value.text().contains('\n'))
    return escape(" " + quote_yaml_string(value.text(), '"'));
  if ((value.members().empty() && value.items().empty()) ||
      (!sources_.contains_entry(value) && !options_.avoids_block_scalars)) {
    YamlWriter writer(options_.layout, target.value_column);
    target.is_member ? writer.write_member_value(value, target.column)
                     : writer.write_item_value(value, target.column);
    return escape(std::move(writer).take_output());
  }
  if (target.is_member) {
    const bool is_indented = value.is_map() || options_.layout.indents_lists;
    return format_children(value, target.column + (is_indented ? options_.layout.indent : 0),
                           branches);
  }
  std::string text = format_children(value, target.column + 2, branches);
  const std::size_t first_size = start_line(target.column + 2).size();
  // A template action must be on a separate line.
  return text.substr(first_size).starts_with("{{") ? text : text.replace(0, first_size, " ");
}

std::string EntryWriter::format_children(const Value& value, std::size_t column,
                                         const BranchPath& branches) {
  std::vector<std::pair<std::uint32_t, const Member*>> members;
  for (const Member& member : value.members())
    members.emplace_back(find_first_line(member.value, sources_), &member);
  std::ranges::sort(members, [](const auto& left, const auto& right) {
    return left.first != right.first ? left.first < right.first
                                     : is_in_natural_order(left.second->key, right.second->key);
  });
  BranchPath open = branches;
  std::string text;
  for (const Member* member : std::views::values(members))
    append_entry(&member->key, member->value, column, branches, open, text);
  for (const Value& item : value.items()) append_entry(nullptr, item, column, branches, open, text);
  return text + switch_branches(open, branches, column);
}

// `entry` is the source of `value`, or null.
std::string EntryWriter::format_entry(const Value& value, const SourceEntry* entry,
                                      const Target& target, const BranchPath& branches) {
  std::string text = entry != nullptr ? take_leading_comments(*entry, target.column) : "";
  text += start_line(target.column);
  std::string head = target.is_member ? format_key(*target.key) + ":" : "-";
  if (source_.is_template()) head = escape_braces(head);
  if (entry != nullptr && target.is_member && entry->node->key == *target.key &&
      target.key->contains(kTemplated)) {
    head = std::string(source_.get_text(entry->node->key_begin, entry->node->key_end)) + ":";
  }
  Target after_head = target;
  after_head.value_column = target.column + count_characters(head);
  const bool copies = entry != nullptr && can_copy(*entry, value, target.is_member);
  std::string value_text =
      copies ? copy_value(*entry, target.column) : format_value(value, after_head, branches);
  if (entry != nullptr && entry->erased_begin && entry->parent->style != SyntaxNode::Style::Flow &&
      (!copies || !value_text.contains('\n'))) {
    append_comments(entry->begin, source_.get_line_end(entry->begin), value_text);
  }
  return text + head + value_text;
}

void EntryWriter::append_entry(const std::string* key, const Value& value, std::size_t column,
                               const BranchPath& context, BranchPath& open, std::string& text) {
  const Target target{key, key != nullptr, column};
  const auto entries = sources_.find_entries(value);
  for (const SourceEntry* entry : entries) {
    const BranchPath branches =
        extend_context(context, source_.get_syntax().get_branches(entry->begin));
    text += switch_branches(open, branches, column);
    text += format_entry(value, entry, target, branches);
  }
  if (!entries.empty()) return;

  std::vector<BranchPath> paths;
  if (options_.inherits_conditions && source_.is_template()) collect_branches(value, paths);
  const BranchPath branches = extend_context(
      context, std::ranges::fold_left_first(paths, get_common_prefix).value_or(context));
  text += switch_branches(open, branches, column);
  const std::string condition = format_branch_disjunction(paths, branches.size());
  if (!condition.empty()) text += fmt::format("{}{{{{- if {} }}}}", start_line(column), condition);
  text += format_entry(value, nullptr, target, branches);
  if (!condition.empty()) text += start_line(column) + "{{- end }}";
}

std::string EntryWriter::take_leading_comments(const SourceEntry& entry, std::size_t column) {
  if (!entry.erased_begin) return {};
  const auto next = reserved_ends_.lower_bound(entry.begin);
  const std::size_t begin =
      std::max(*entry.erased_begin, next == reserved_ends_.begin() ? 0 : *std::prev(next));
  std::string text;
  for (const TextRange comment : source_.get_comments(begin, entry.begin)) {
    if (written_.insert(comment.begin).second)
      text += start_line(column).append(source_.get_text(comment.begin, comment.end));
  }
  return text;
}

// Appends to `paths` the template branches that enclose each outermost moved value inside `value`.
void EntryWriter::collect_branches(const Value& value, std::vector<BranchPath>& paths) const {
  const auto entries = sources_.find_entries(value);
  for (const SourceEntry* entry : entries)
    paths.push_back(source_.get_syntax().get_branches(entry->begin));
  if (!entries.empty()) return;
  for (const Value& item : value.items()) collect_branches(item, paths);
  for (const Member& member : value.members()) collect_branches(member.value, paths);
}

// Returns a pipeline that is true if one of `paths` selects its branch at `depth`. Returns an empty
// string if that condition is always true, or if no pipeline can express the condition.
std::string EntryWriter::format_branch_disjunction(std::span<const BranchPath> paths,
                                                   std::size_t depth) const {
  std::vector<std::string> conditions;
  for (const BranchPath& path : paths) {
    if (path.size() <= depth || path[depth].index > 0) return {};
    const TemplateAction& opening = source_.get_syntax().get_opening_action(path[depth]);
    if ((opening.keyword != "if" && opening.keyword != "with") || opening.pipeline.contains(":="))
      return {};
    const std::string condition = "(" + opening.pipeline + ")";
    if (!std::ranges::contains(conditions, condition)) conditions.push_back(condition);
  }
  if (conditions.size() == 1) return conditions[0].substr(1, conditions[0].size() - 2);
  return conditions.empty() ? "" : "or " + join_strings(conditions, " ");
}

// Returns the control actions that switch from the branches `open` to `next`, and updates `open`.
std::string EntryWriter::switch_branches(BranchPath& open, const BranchPath& next,
                                         std::size_t column) {
  const TemplateSyntax& syntax = source_.get_syntax();
  std::string text;
  const auto append_action = [&](const TemplateAction& action) {
    written_.insert(action.begin);
    text += start_line(column).append(source_.get_text(action.begin, action.end));
  };
  const std::size_t shared = get_common_prefix(open, next).size();
  const bool continues_block = shared < std::min(open.size(), next.size()) &&
                               open[shared].block == next[shared].block &&
                               open[shared].index < next[shared].index;
  for (; open.size() > shared + (continues_block ? 1 : 0); open.pop_back())
    append_action(syntax.get_closing_action(open.back().block));
  for (std::size_t depth = shared; depth < next.size(); ++depth) {
    for (std::size_t index = depth < open.size() ? open[depth].index + 1 : 0;
         index <= next[depth].index; ++index) {
      append_action(syntax.get_opening_action({next[depth].block, index}));
    }
  }
  open = next;
  return text;
}

}  // namespace crdsmith
