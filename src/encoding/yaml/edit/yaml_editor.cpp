#include "encoding/yaml/edit/yaml_editor.hpp"

#include <algorithm>
#include <functional>
#include <optional>

#include "encoding/helm/template_mask.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/edit/edit_script.hpp"
#include "encoding/yaml/edit/entry_writer.hpp"
#include "encoding/yaml/edit/text_edits.hpp"
#include "encoding/yaml/scalar_format.hpp"

namespace crdsmith {
namespace {

constexpr auto kNone = std::string_view::npos;

bool has_same_position(const Value& first, const Value& second) {
  return first.position() == second.position();
}

// Whether `predicate` is true for `value` or for a value inside it.
bool contains_matching_value(const Value& value,
                             const std::function<bool(const Value&)>& predicate) {
  const auto search = [&](const Value& inner) { return contains_matching_value(inner, predicate); };
  return predicate(value) || std::ranges::any_of(value.items(), search) ||
         std::ranges::any_of(value.members(), search, &Member::value);
}

// Edits one document. It first finds the ranges to erase, and only then writes the new text, which
// may be copied from any of those ranges.
class DocumentEditor {
 public:
  DocumentEditor(const SourceLines& source, const EditOptions& options, const SyntaxNode& root)
      : source_(source), options_(options), root_(root), sources_(source) {}

  void edit_document(const Value& current, const Value& desired, std::vector<TextEdit>& edits,
                     std::set<std::size_t>& written) {
    edit_children(root_, root_.begin, current, desired);
    if (source_.is_template() && options_.has_positions)
      sources_.add_templated_node(root_, current);
    for (const Value* value : new_values_) writer_.reserve_comments(*value);
    for (const auto& write : pending_writes_) write();
    edits.append_range(std::views::as_rvalue(edits_));
    written.insert_range(writer_.get_written_offsets());
  }

 private:
  void detect_layout(const SyntaxNode& node, std::optional<std::size_t>& indent,
                     std::optional<bool>& indents_lists) const {
    for (const SyntaxNode& child : node.children) {
      if (indent && indents_lists) return;
      if (node.is_map && !child.children.empty() && child.style != SyntaxNode::Style::Scalar) {
        const std::size_t inner = source_.find_entry_begin(child, child.children.front());
        const std::size_t column = source_.get_column(inner);
        const std::size_t depth = column - std::min(column, source_.get_column(child.key_begin));
        if (source_.is_first_on_line(inner) && child.is_map && !indent && depth > 0 && depth < 10)
          indent = depth;
        if (source_.is_first_on_line(inner) && !child.is_map && !indents_lists)
          indents_lists = depth > 0;
      }
      detect_layout(child, indent, indents_lists);
    }
  }

  YamlLayout detect_layout() const {
    std::optional<std::size_t> indent;
    std::optional<bool> indents_lists;
    detect_layout(root_, indent, indents_lists);
    return {indent.value_or(2), indents_lists.value_or(false)};
  }

  bool is_tracking_moves() const {
    return options_.comment_policy == CommentPolicy::Preserve && options_.has_positions;
  }

  // A map with a merge key can be edited member by member if `desired` has each key that it
  // inherits.
  bool can_edit_children(const SyntaxNode& node, const Value& current, const Value& desired) const {
    if (current.type() != desired.type() || current.is_string() || node.children.empty())
      return false;
    if (!std::ranges::contains(node.children, "<<", &SyntaxNode::key)) return true;
    return (options_.aliases == AliasPolicy::Keep || &node == &root_) &&
           std::ranges::all_of(current.members(), [&](const Member& member) {
             return desired.find(member.key) != nullptr ||
                    std::ranges::contains(node.children, member.key, &SyntaxNode::key);
           });
  }

  // Returns false if the value must be replaced as a whole. `begin` is the offset of its key or
  // dash.
  bool edit_children(const SyntaxNode& node, std::size_t begin, const Value& current,
                     const Value& desired) {
    if (current == desired || (options_.aliases == AliasPolicy::Keep &&
                               source_.get_text(node.begin, node.end).starts_with('*')))
      return true;
    if (!can_edit_children(node, current, desired)) return false;
    EditScript script = node.is_map ? build_map_edit_script(node, current, desired)
                                    : build_list_edit_script(current.items(), desired.items());
    std::vector<bool> is_wrapped(node.children.size());
    if (node.is_map && is_tracking_moves()) rename_keys(node, script, is_wrapped);
    if (std::ranges::all_of(script.new_values, std::logical_not())) return false;

    bool follows_retained = false;
    for (std::size_t i = 0; i < node.children.size(); ++i) {
      const SyntaxNode& entry = node.children[i];
      if (script.new_values[i] == nullptr) {
        remove_entry(node, script, i, follows_retained);
        continue;
      }
      follows_retained = true;
      if (is_wrapped[i] || !edit_children(entry, source_.find_entry_begin(node, entry),
                                          *script.old_values[i], *script.new_values[i]))
        replace_value(node, entry, *script.old_values[i], *script.new_values[i]);
    }
    for (std::size_t slot = 0; slot < script.additions.size(); ++slot) {
      for (const Addition& addition : script.additions[slot]) {
        new_values_.push_back(addition.value);
        pending_writes_.emplace_back([=, this, &node] { add_entry(node, begin, slot, addition); });
      }
    }
    return true;
  }

  // Whether `added`, which contains the moved value `removed` of `entry`, can replace `entry`. In a
  // template, the other values in `added` must then depend on the same conditions as `entry`.
  bool can_wrap_entry(const SyntaxNode& entry, const Value& removed, const Value& added) const {
    const auto is_from_removed = [&](const Value& part) {
      return contains_matching_value(
          removed, [&](const Value& old) { return has_same_position(old, part); });
    };
    if (!contains_matching_value(
            added, [&](const Value& part) { return has_same_position(part, removed); }))
      return false;
    if (source_.get_syntax().get_branches(entry.key_begin) ==
        source_.get_syntax().get_branches(root_.begin))
      return true;
    return added.members().size() + added.items().size() == 1 &&
           !contains_matching_value(added, [&](const Value& part) {
             return part.position().line != 0 && !is_from_removed(part);
           });
  }

  // Renames each removed key whose value has moved to a new key of the same map, or into the value
  // of a new key.
  void rename_keys(const SyntaxNode& map, EditScript& script, std::vector<bool>& is_wrapped) {
    for (const bool wraps : {false, true}) {
      for (std::size_t i = 0; i < map.children.size(); ++i) {
        if (script.new_values[i] != nullptr) continue;
        const SyntaxNode& entry = map.children[i];
        const Value& removed = *script.old_values[i];
        // Several template branches may set one key.
        if (wraps && std::ranges::count(map.children, entry.key, &SyntaxNode::key) > 1) continue;
        for (auto& additions : script.additions) {
          const auto renamed = std::ranges::find_if(additions, [&](const Addition& addition) {
            return wraps ? can_wrap_entry(entry, removed, *addition.value)
                         : has_same_position(removed, *addition.value);
          });
          if (renamed == additions.end()) continue;
          for (std::size_t j = i; j < map.children.size(); ++j) {
            const SyntaxNode& occurrence = map.children[j];
            if (occurrence.key != entry.key) continue;
            edits_.push_back({occurrence.key_begin, occurrence.key_end,
                              format_flow_value(*renamed->key, occurrence.key_begin, false)});
            script.new_values[j] = renamed->value;
            is_wrapped[j] = wraps;
          }
          additions.erase(renamed);
          break;
        }
      }
    }
  }

  std::string format_flow_value(const Value& value, std::size_t cursor, bool is_multiline) {
    const bool is_json = root_.style == SyntaxNode::Style::Flow;
    if (source_.is_template() && contains_matching_value(value, is_templated))
      return format_templated_flow_value(value, cursor);
    std::string text;
    if (is_json && is_multiline) {
      const std::string margin(source_.get_indentation(cursor));
      const std::string step =
          margin.starts_with('\t') ? std::string("\t") : std::string(layout_.indent, ' ');
      text = replace_all(to_indented_json(value, step), "\n", "\n" + margin);
    } else {
      const bool is_plain = !is_json && value.is_string() &&
                            choose_quoting(value.text()) == Quoting::None &&
                            value.text().find_first_of(",?:[]{}") == kNone;
      text = is_plain ? value.text() : escape_line_breaks(to_json(value));
    }
    return source_.is_template() ? escape_braces(text) : text;
  }

  // Escapes the Unicode line breaks that JSON allows in a string but that YAML would fold.
  static std::string escape_line_breaks(const std::string& json) {
    return replace_all(replace_all(replace_all(json, "\u0085", "\\u0085"), "\u2028", "\\u2028"),
                       "\u2029", "\\u2029");
  }

  std::string format_templated_flow_value(const Value& value, std::size_t cursor) {
    if (value.is_string()) return writer_.write_flow_scalar(value);
    std::vector<std::string> parts;
    for (const Value& item : value.items()) parts.push_back(format_flow_value(item, cursor, false));
    for (const auto& [key, member] : value.members())
      parts.push_back(format_flow_value(key, cursor, false) + ": " +
                      format_flow_value(member, cursor, false));
    return value.is_map() ? "{" + join_strings(parts) + " }" : "[" + join_strings(parts) + "]";
  }

  void replace_value(const SyntaxNode& parent, const SyntaxNode& entry, const Value& current,
                     const Value& desired) {
    const bool is_in_flow = parent.style == SyntaxNode::Style::Flow;
    if (options_.has_positions &&
        (is_tracking_moves() || entry.style == SyntaxNode::Style::Scalar)) {
      sources_.add_erased_node(parent, entry, current,
                               is_in_flow ? entry.begin : source_.find_value_begin(parent, entry));
    }
    new_values_.push_back(&desired);
    pending_writes_.emplace_back([&, is_in_flow] {
      edits_.push_back(is_in_flow ? replace_flow_value(parent, entry, desired)
                                  : replace_block_value(parent, entry, desired));
    });
  }

  TextEdit replace_flow_value(const SyntaxNode& parent, const SyntaxNode& entry,
                              const Value& desired) {
    const std::size_t begin = source_.find_entry_begin(parent, entry);
    std::string text = format_flow_value(desired, begin, source_.is_first_on_line(begin));
    if (!entry.anchor.empty()) text.insert(0, "&" + entry.anchor + " ");
    return {.begin = entry.begin,
            .end = entry.end,
            .text = std::move(text),
            .column = source_.get_indentation(begin).size() + layout_.indent,
            .removed_begin = entry.children.empty() ? kNone : entry.begin,
            .is_inline = true};
  }

  TextEdit replace_block_value(const SyntaxNode& parent, const SyntaxNode& entry,
                               const Value& desired) {
    const std::size_t begin = source_.find_entry_begin(parent, entry);
    const std::size_t column = source_.get_column(begin);
    const std::size_t value_begin = source_.find_value_begin(parent, entry);
    std::string anchor = entry.anchor.empty() ? "" : " &" + entry.anchor;
    std::string text = writer_.write_value(parent.is_map, desired, begin,
                                           source_.get_column(value_begin) + anchor.size());
    if (writer_.is_copied(entry)) anchor.clear();

    // Replacing a scalar with another scalar leaves the surrounding text unchanged.
    const std::string_view old_text = source_.get_text(entry.begin, entry.end);
    if (entry.children.empty() && !writer_.is_moved(entry) && !old_text.empty() &&
        source_.get_line_end(entry.begin) >= entry.end && !old_text.starts_with('|') &&
        !old_text.starts_with('>') && !text.contains('\n') && desired.members().empty() &&
        desired.items().empty() && !text.contains(" #") &&
        source_.get_syntax().get_actions(value_begin, entry.end).empty()) {
      return {entry.begin, entry.end, (anchor + text).substr(1)};
    }

    if (!parent.is_map && !anchor.empty() && !desired.members().empty() && text.starts_with(' '))
      text.replace(0, 1, "\n" + std::string(column + 2, ' '));
    const std::size_t end = std::max(entry.end, value_begin);
    // Following comments with deeper indentation would become lines of a block scalar, so they move
    // to `column`.
    const bool may_end_in_block = text.contains(" |") || text.contains(" >");
    const std::size_t last = may_end_in_block ? source_.find_indented_comments_end(end, column)
                                              : source_.get_line_end(end);
    if (!writer_.is_moved(entry))
      writer_.append_comments(value_begin, source_.get_line_end(value_begin), text);
    const bool has_removed_keys = !entry.children.empty() && !has_merge_key(entry);
    return {.begin = value_begin,
            .end = last,
            .text = anchor + text,
            .column = column,
            .removed_begin = has_removed_keys ? source_.get_line_end(value_begin) : kNone};
  }

  static bool has_merge_key(const SyntaxNode& map) {
    return std::ranges::contains(map.children, "<<", &SyntaxNode::key);
  }

  TextEdit make_removal_edit(const SyntaxNode& parent, const EditScript& script, std::size_t index,
                             bool follows_retained) const {
    const SyntaxNode& entry = parent.children[index];
    const std::size_t begin = source_.find_entry_begin(parent, entry);
    const std::size_t previous_end = index > 0 ? parent.children[index - 1].end : 0;
    const bool is_in_flow = parent.style == SyntaxNode::Style::Flow;
    TextEdit edit{.begin = begin, .end = entry.end, .column = source_.get_column(begin)};
    edit.is_inline = is_in_flow;
    if (is_in_flow && follows_retained) {
      // The preceding comma is erased too. A comment after the previous member or item is retained.
      edit.begin = previous_end;
      edit.removed_begin =
          source_.get_line_end(previous_end) < begin ? source_.get_line_end(previous_end) : begin;
      const std::size_t next = source_.find_next_token(entry.end);
      if (!source_.get_comments(previous_end, edit.removed_begin).empty() &&
          script.new_values[index - 1] != nullptr && source_.get_code()[next] == ',' &&
          source_.get_line_end(next) == next + 1 && index + 1 < parent.children.size() &&
          script.new_values[index + 1] != nullptr && script.additions[index + 1].empty() &&
          source_.find_next_token(previous_end) < edit.removed_begin) {
        edit.begin = edit.removed_begin;
        edit.end = next + 1;
      }
    } else if (is_in_flow ||
               (!follows_retained && !source_.is_first_on_line(source_.find_entry_begin(
                                         parent, parent.children.front())))) {
      // The next member or item, or the comments above it, move up to the bracket or dash.
      const std::size_t next = source_.find_entry_begin(parent, parent.children[index + 1]);
      const auto comments = source_.get_comments(
          std::max(source_.find_comments_start(next, entry.end), entry.end), next);
      edit.end = source_.is_first_on_line(next) && !comments.empty() ? comments[0].begin : next;
      edit.removed_begin = begin;
      edit.is_inline = true;
    } else {
      edit.begin = source_.get_previous_end(source_.find_comments_start(begin, previous_end));
      edit.end = source_.find_indented_comments_end(entry.end, edit.column);
      edit.removed_begin = edit.begin;
    }
    return edit;
  }

  void remove_entry(const SyntaxNode& parent, const EditScript& script, std::size_t index,
                    bool follows_retained) {
    const TextEdit& edit =
        edits_.emplace_back(make_removal_edit(parent, script, index, follows_retained));
    if (is_tracking_moves())
      sources_.add_erased_node(parent, parent.children[index], *script.old_values[index],
                               edit.removed_begin);
  }

  void add_flow_entry(const SyntaxNode& parent, std::size_t slot, const Addition& addition) {
    const SyntaxNode& neighbor = parent.children[slot > 0 ? slot - 1 : 0];
    const std::size_t begin = source_.find_entry_begin(parent, neighbor);
    const bool is_multiline = source_.is_first_on_line(begin);
    const bool is_compact = root_.style == SyntaxNode::Style::Flow &&
                            !source_.get_text(0, source_.get_line_end(0)).contains("\": ");
    std::string separator = is_compact ? "," : ", ";
    if (is_multiline) separator = ",\n" + std::string(source_.get_indentation(begin));
    std::string text = format_flow_value(*addition.value, begin, is_multiline);
    if (addition.key != nullptr) {
      text.insert(0, format_flow_value(*addition.key, begin, false) +
                         (is_compact && !is_multiline ? ":" : ": "));
    }
    const std::size_t cursor = slot > 0 ? neighbor.end : begin;
    edits_.push_back({cursor, cursor, slot > 0 ? separator + text : text + separator});
  }

  // `parent_begin` is the offset of the key or dash of `parent`.
  void add_entry(const SyntaxNode& parent, std::size_t parent_begin, std::size_t slot,
                 const Addition& addition) {
    if (parent.style == SyntaxNode::Style::Flow) return add_flow_entry(parent, slot, addition);
    const SyntaxNode& neighbor = parent.children[slot > 0 ? slot - 1 : 0];
    const std::size_t begin = source_.find_entry_begin(parent, neighbor);
    const std::size_t column = source_.get_column(begin);
    // The actions above the first key of a document enclose the whole document.
    const std::size_t preamble = &parent == &root_ ? source_.find_comments_start(begin, 0)
                                                   : source_.find_preamble_start(begin);
    if (slot == 0 && (!source_.is_first_on_line(begin) || preamble == 0)) {
      const std::string text = writer_.write_entry(addition.key, *addition.value, column, begin);
      const std::string new_line = text.substr(0, column + 1);
      // A template action must be on a separate line.
      const bool starts_with_action = text.substr(new_line.size()).starts_with("{{");
      edits_.push_back(
          {begin, begin, text.substr(starts_with_action ? 0 : new_line.size()) + new_line});
      return;
    }
    // A new member or item is inserted outside the template blocks that enclose only its sibling.
    const std::size_t cursor =
        slot == 0 ? source_.get_previous_end(preamble)
                  : source_.find_blocks_end(
                        parent_begin, source_.find_indented_comments_end(neighbor.end, column));
    edits_.push_back(
        {cursor, cursor, writer_.write_entry(addition.key, *addition.value, column, cursor)});
  }

  const SourceLines& source_;
  EditOptions options_;
  const SyntaxNode& root_;
  SourceMap sources_;
  YamlLayout layout_ = detect_layout();
  EntryWriter writer_{source_,
                      sources_,
                      {.layout = layout_,
                       .inherits_conditions = is_tracking_moves(),
                       .avoids_block_scalars = options_.avoids_block_scalars}};
  std::vector<TextEdit> edits_;
  std::vector<const Value*> new_values_;
  std::vector<std::function<void()>> pending_writes_;
};

}  // namespace

EditedYaml edit_yaml(const SourceLines& source, const ParsedYaml& parsed,
                     std::span<const Value> desired, const EditOptions& options) {
  std::vector<TextEdit> edits;
  std::set<std::size_t> written;
  for (std::size_t i = 0; i < desired.size(); ++i) {
    if (parsed.documents[i] == desired[i]) continue;
    DocumentEditor(source, options, parsed.syntax_trees[i])
        .edit_document(parsed.documents[i], desired[i], edits, written);
  }
  return apply_text_edits(source, std::move(edits), options.comment_policy,
                          [&](std::size_t offset) { return written.contains(offset); });
}

}  // namespace crdsmith
