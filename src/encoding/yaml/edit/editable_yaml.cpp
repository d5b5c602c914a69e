#include "encoding/yaml/edit/editable_yaml.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/file.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"
#include "encoding/helm/template_mask.hpp"
#include "encoding/helm/template_values.hpp"
#include "encoding/json/json.hpp"
#include "encoding/yaml/edit/edit_check.hpp"

namespace crdsmith {
namespace {

// JSON escapes a code point above U+FFFF as a surrogate pair, which YAML does not allow.
std::string replace_surrogate_pairs(std::string text) {
  constexpr std::size_t kPairLength = 12;
  if (!text.contains("\\u") || !parse_json(text, "")) return text;
  std::string plain;
  std::size_t copied = 0;
  for (std::size_t offset = 0; (offset = text.find('\\', offset)) != std::string::npos;
       offset += 2) {
    const std::string lead = to_lowercase(text.substr(offset, 4));
    if (offset < copied || lead < "\\ud8" || lead > "\\udb") continue;
    const auto character = parse_json('"' + text.substr(offset, kPairLength) + '"', "");
    if (!character) continue;
    plain.append(text, copied, offset - copied).append(character->text());
    copied = offset + kPairLength;
  }
  return plain.append(text, copied);
}

// Corrects two properties of a parsed syntax tree: a map with a merge key has no style, and a block
// scalar includes its last line break if that line break is not ASCII.
void adjust_syntax_node(std::string_view text, SyntaxNode& node) {
  for (SyntaxNode& child : node.children) adjust_syntax_node(text, child);
  if (node.children.empty()) {
    for (std::size_t size = 2; size <= 3 && node.end >= node.begin + size; ++size) {
      if (get_line_break_size(text.substr(node.end - size, size)) != size ||
          text[node.end - size] == '\r')
        continue;
      node.end = text.find_last_not_of(' ', node.end - size - 1) + 1;
      size = 1;
    }
    return;
  }
  if (node.style == SyntaxNode::Style::Scalar) {
    const std::size_t opening = node.children.front().key_begin - node.begin;
    node.style = text.substr(node.begin, opening).contains('{') ? SyntaxNode::Style::Flow
                                                                : SyntaxNode::Style::Block;
  }
  if (node.style == SyntaxNode::Style::Block) node.end = node.children.back().end;
}

Result<ParsedYaml> parse_syntax_trees(std::string_view text, std::string_view source,
                                      DuplicateKeyPolicy duplicates) {
  ParsedYaml parsed = TRY(parse_yaml_syntax(text, source, duplicates));
  for (SyntaxNode& root : parsed.syntax_trees) adjust_syntax_node(text, root);
  return parsed;
}

}  // namespace

Result<EditableYaml> EditableYaml::parse(std::string_view bytes, std::string source) {
  EditableYaml file;
  file.source_ = std::move(source);
  file.byte_order_mark_ = get_byte_order_mark(bytes);
  file.text_ = replace_surrogate_pairs(TRY(decode_text(std::string(bytes), file.source_)));
  if (file.source_ != kStdinName && is_chart_template(file.source_)) {
    TRY(file.read_template());
    return file;
  }
  const Result<> plain = file.read_plain_yaml();
  if (plain) return file;
  // Duplicate keys alone do not make a file a template.
  if (TemplateSyntax(file.text_).get_all_actions().empty() ||
      parse_yaml_syntax(file.text_, file.source_, DuplicateKeyPolicy::AllowInBranches))
    return std::unexpected(plain.error());
  TRY(file.read_template());
  return file;
}

Result<> EditableYaml::read_plain_yaml() {
  parsed_ = TRY(parse_syntax_trees(text_, source_, DuplicateKeyPolicy::Reject));
  return {};
}

Result<> EditableYaml::read_template() {
  is_template_ = true;
  syntax_ = TemplateSyntax(text_);
  masked_ = mask_template_actions(text_, syntax_);
  parsed_ = TRY(parse_syntax_trees(masked_, source_, DuplicateKeyPolicy::AllowInBranches));
  return restore_template_values(SourceLines(text_, masked_, syntax_), source_, parsed_);
}

Result<std::string> EditableYaml::edit_text(std::span<const Value> desired,
                                            EditOptions options) const {
  // Editing an anchored value changes its aliases, which the next iteration then expands.
  constexpr int kMaxRoundCount = 3;
  EditableYaml previous;
  const EditableYaml* current = this;
  for (int round = 0; round < kMaxRoundCount && current->get_documents().size() == desired.size();
       ++round) {
    const SourceLines before(current->text_, current->masked_, current->syntax_);
    EditedYaml result = edit_yaml(before, current->parsed_, desired, options);
    if (is_template_ && result.text.contains(kTemplatedEnd) && !text_.contains(kTemplatedEnd)) {
      return make_refused_error(
          source_ + ": the change would rewrite a value that template actions compute",
          "make this change by hand");
    }
    EditableYaml edited;
    edited.source_ = source_;
    edited.text_ = std::move(result.text);
    // Parsing without syntax trees is faster, and one iteration is nearly always sufficient.
    const bool is_complete_plain = !is_template_ && [&] {
      const auto documents = parse_yaml(edited.text_, source_);
      return documents && std::ranges::equal(*documents, desired);
    }();
    if (!is_complete_plain && !(is_template_ ? edited.read_template() : edited.read_plain_yaml()))
      break;
    if (const auto lost = find_missing_comment_or_action(
            before, SourceLines(edited.text_, edited.masked_, edited.syntax_),
            result.deleted_offsets)) {
      return make_refused_error(fmt::format("{}: the change would overwrite {}", source_, *lost),
                                "make this change by hand");
    }
    if (is_complete_plain || std::ranges::equal(edited.get_documents(), desired))
      return std::move(edited.text_);
    previous = std::move(edited);
    current = &previous;
    options.aliases = AliasPolicy::Expand;
    options.has_positions = false;
  }
  return make_bad_input_error(
      source_ + ": the change cannot be made without changing something else",
      "expand the aliases or template actions inside the part that changes");
}

Result<std::string> EditableYaml::apply_edit(std::span<const Value> desired,
                                             CommentPolicy comment_policy) const {
  Result<std::string> text = edit_text(desired, {.comment_policy = comment_policy});
  // A block scalar depends on the subsequent line break, and a copied alias depends on the key
  // order.
  if (!text)
    text = edit_text(desired, {.comment_policy = comment_policy, .avoids_block_scalars = true});
  return encode_text(TRY(std::move(text)), byte_order_mark_);
}

}  // namespace crdsmith
