#include "encoding/helm/template_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "encoding/helm/template_mask.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith {
namespace {

using Kind = TemplateAction::Kind;

void replace_text_preserving_position(Value& value, std::string text) {
  const Position position = value.position();
  value = std::move(text);
  value.set_position(position);
}

// Returns whether `text` contains a sequence of ^ characters that is not in `source`. An alias
// copies such a sequence from a masked scalar.
bool contains_mask(std::string_view text, std::string_view source) {
  const std::size_t begin = text.find("^^^^^");
  return begin != text.npos &&
         !source.contains(text.substr(begin, text.find_first_not_of('^', begin) - begin));
}

// Restores the strings in `value` that contain no template action in `source`.
void restore_strings(Value& value, std::string_view source) {
  for (Value& item : value.items()) restore_strings(item, source);
  for (const Member& member : value.members())
    restore_strings(const_cast<Value&>(member.value), source);
  if (contains_mask(value.text(), source))
    replace_text_preserving_position(value, fmt::format("{} alias {}", kTemplated, kTemplatedEnd));
  if (value.text().contains("{{") && !is_templated(value))
    replace_text_preserving_position(value, unescape_braces(value.text()));
}

class ValueRestorer {
 public:
  ValueRestorer(const SourceLines& source, std::string_view file) : source_(source), file_(file) {}

  Result<> restore_children(SyntaxNode& node, Value& value) {
    if (node.children.empty()) return {};
    if (node.is_map) return restore_members(node, value);
    for (std::size_t i = 0; i < node.children.size(); ++i)
      TRY(restore_entry(node, node.children[i], value.items()[i]));
    return {};
  }

 private:
  bool has_action(std::size_t begin, std::size_t end) const {
    return std::ranges::any_of(
        source_.get_syntax().get_actions(begin, end), [&](const auto& action) {
          const auto comments =
              source_.get_comments(source_.get_line_start(action.begin), action.begin);
          return comments.empty();
        });
  }

  // Returns the source text of [begin, end) in a form that does not depend on its indentation.
  std::string format_source(std::size_t begin, std::size_t end) const {
    std::string text;
    for (const TemplateAction& action : source_.get_syntax().get_actions(begin, end)) {
      text += source_.get_text(begin, action.begin);
      const std::string_view prefix = action.kind == Kind::Else  ? "else"
                                      : action.kind == Kind::End ? "end"
                                                                 : "";
      text += fmt::format(
          "{} {} {}", kTemplated,
          strip_whitespace(fmt::format("{} {} {}", prefix, action.keyword, action.pipeline)),
          kTemplatedEnd);
      begin = std::min(action.end, end);
    }
    text += source_.get_text(begin, end);
    std::vector<std::string> lines = split_nonempty_parts(replace_all(text, "\r", "\n"), '\n');
    for (std::string& line : lines) line = std::string(strip_whitespace(line));
    text = strip_whitespace(join_strings(lines, " "));
    const bool is_quoted =
        text.size() > 1 && (text.front() == '"' || text.front() == '\'') && text.back() == text[0];
    return is_quoted ? text.substr(1, text.size() - 2) : text;
  }

  std::size_t find_value_begin(const SyntaxNode& parent, const SyntaxNode& entry) const {
    return parent.style == SyntaxNode::Style::Flow ? entry.begin
                                                   : source_.find_value_begin(parent, entry);
  }

  // Extends the byte range of `entry` to include the subsequent actions that print a part of its
  // value, and the `end` of each block that was opened inside `entry`.
  void extend_range_over_actions(const SyntaxNode& parent, SyntaxNode& entry) const {
    if (!entry.children.empty()) entry.end = std::max(entry.end, entry.children.back().end);
    if (parent.style == SyntaxNode::Style::Flow) return;
    const std::size_t begin = source_.find_entry_begin(parent, entry);
    const std::size_t column = source_.get_column(begin);
    // The dashes of a list may be in the column of its key.
    const bool allows_same_column =
        parent.is_map &&
        (entry.begin == entry.end ||
         (entry.style == SyntaxNode::Style::Block && !entry.is_map &&
          source_.get_column(source_.find_entry_begin(entry, entry.children.front())) == column));
    const TemplateSyntax& syntax = source_.get_syntax();
    for (const TemplateAction& action :
         syntax.get_actions(entry.end, source_.find_next_token(entry.end))) {
      if (action.kind == Kind::Output && (action.is_standalone || action.indent)) {
        if (action.get_output_column() + (allows_same_column ? 1 : 0) <= column) break;
        entry.end = action.end;
      } else if (action.kind == Kind::End || action.kind == Kind::Else) {
        const std::size_t opening = syntax.get_opening_action({.block = action.block}).begin;
        if (opening < begin) break;
        if (opening < entry.end && action.kind == Kind::End) entry.end = action.end;
      }
    }
  }

  Result<> restore_entry(const SyntaxNode& parent, SyntaxNode& entry, Value& value) {
    TRY(restore_children(entry, value));
    extend_range_over_actions(parent, entry);
    if (entry.style != SyntaxNode::Style::Scalar || entry.is_map) return {};
    if (const std::size_t begin = find_value_begin(parent, entry); has_action(begin, entry.end))
      replace_text_preserving_position(value, format_source(begin, entry.end));
    return {};
  }

  // Only the byte ranges are updated: the parser has discarded the values.
  void extend_entry_recursively(const SyntaxNode& parent, SyntaxNode& entry) const {
    for (SyntaxNode& child : entry.children) extend_entry_recursively(entry, child);
    extend_range_over_actions(parent, entry);
  }

  Result<> restore_members(SyntaxNode& map, Value& value) {
    std::map<std::string, std::size_t> masked_key_counts;
    for (const SyntaxNode& entry : map.children) ++masked_key_counts[entry.key];
    std::map<std::string, std::vector<const SyntaxNode*>> discarded;
    std::map<std::string, Value> renamed;
    std::vector<std::string> masked_keys;
    for (SyntaxNode& entry : map.children) {
      Value* member = value.find(entry.key);
      const bool has_value = member != nullptr && masked_key_counts[entry.key] == 1;
      if (has_value) TRY(restore_entry(map, entry, *member));
      if (!has_value) extend_entry_recursively(map, entry);
      if (member == nullptr) continue;  // Skips a merge key.
      if (has_action(entry.key_begin, entry.key_end)) {
        masked_keys.push_back(
            std::exchange(entry.key, format_source(entry.key_begin, entry.key_end)));
        renamed[entry.key] = *member;
      }
      if (!has_value) discarded[entry.key].push_back(&entry);
    }
    for (const std::string& key : masked_keys) value.erase(key);
    for (auto& [key, member] : renamed) value.ensure(key) = std::move(member);
    for (const auto& [key, entries] : discarded) {
      TRY(check_entries_in_different_branches(entries));
      std::vector<std::string> texts;
      for (const SyntaxNode* entry : entries)
        texts.push_back(format_source(find_value_begin(map, *entry), entry->end));
      replace_text_preserving_position(
          value.ensure(key),
          fmt::format("{} {} {}", kTemplated, join_strings(texts, " or "), kTemplatedEnd));
    }
    return {};
  }

  Result<> check_entries_in_different_branches(std::span<const SyntaxNode* const> entries) const {
    for (std::size_t i = 1; i < entries.size(); ++i) {
      const std::size_t begin = entries[i]->key_begin;
      if (source_.get_syntax().get_branches(begin) !=
          source_.get_syntax().get_branches(entries[i - 1]->key_begin))
        continue;
      // An action between the two keys may print a document separator or a parent key.
      if (has_action(entries[i - 1]->end, begin)) continue;
      return make_bad_input_error(
          fmt::format("{}:{}:{}: duplicate key {}", file_, source_.get_line_number(begin),
                      source_.get_column(begin) + 1, to_json(entries[i]->key)),
          "keep one of the two");
    }
    return {};
  }

  const SourceLines& source_;
  std::string_view file_;
};

}  // namespace

Result<> restore_template_values(const SourceLines& source, std::string_view file,
                                 ParsedYaml& parsed) {
  ValueRestorer restorer(source, file);
  for (std::size_t i = 0; i < parsed.documents.size(); ++i) {
    TRY(restorer.restore_children(parsed.syntax_trees[i], parsed.documents[i]));
    restore_strings(parsed.documents[i], source.get_full_text());
  }
  return {};
}

}  // namespace crdsmith
