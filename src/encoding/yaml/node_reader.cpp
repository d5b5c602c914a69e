#include "encoding/yaml/node_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

#include "base/byte_encoding.hpp"
#include "base/text_file.hpp"
#include "encoding/duplicate_keys.hpp"
#include "encoding/helm/template_mask.hpp"
#include "encoding/json/json.hpp"
#include "encoding/json/json_prefix.hpp"
#include "encoding/yaml/scalar_resolution.hpp"
#include "value/value_size.hpp"

namespace crdsmith {
namespace {

constexpr std::string_view kTagPrefix = "tag:yaml.org,2002:";

void merge_branch_keys(std::vector<Member>& members) {
  std::ranges::stable_sort(members, {}, &Member::key);
  for (std::size_t i = 1; i < members.size(); ++i) {
    if (members[i].key != members[i - 1].key) continue;
    const Position position = members[i - 1].value.position();
    members[i - 1].value = kTemplated;
    members[i - 1].value.set_position(position);
  }
  const auto duplicate_keys = std::ranges::unique(members, {}, &Member::key);
  members.erase(duplicate_keys.begin(), duplicate_keys.end());
}

class YamlNodeReader {
 public:
  explicit YamlNodeReader(YamlReadContext& context) : context_(context) {}

  Result<Value> read_document(SyntaxNode* root) {
    context_.alias_budget.start_document(get_event().start_mark.index);
    TRY(context_.events->parse_next_event());
    Value document = TRY(read_node(0, root));
    if (document.type() == Value::Type::Real) TRY(validate_real(document));
    return document;
  }

 private:
  struct Anchor {
    std::size_t node_index = 0;  // The index of the last node that started with this anchor.
    std::optional<Value> value;  // Empty until the end event of that node.
  };

  const yaml_event_t& get_event() const { return context_.events->get_event(); }
  Position get_current_position() const {
    return context_.events->get_position(get_event().start_mark);
  }
  std::size_t get_offset(const yaml_mark_t& mark) {
    return context_.begin + context_.events->get_offset(mark);
  }

  std::unexpected<Error> make_depth_error() const {
    return context_.make_error(get_current_position(),
                               fmt::format("nested deeper than {} levels", kMaxDepth));
  }

  // Reads the node that starts at the current event. On return, the current event is the node's
  // last event.
  Result<Value> read_node(std::size_t depth, SyntaxNode* node) {
    if (depth > kMaxDepth) return make_depth_error();
    const Position position = get_current_position();
    const std::size_t node_index = ++node_count_;
    const std::string_view name = context_.events->get_anchor();
    Anchor* anchor = name.empty() ? nullptr : &(anchors_[std::string(name)] = {node_index, {}});
    if (node != nullptr) begin_syntax_node(*node, *context_.events, context_.begin);
    const yaml_event_type_t type = get_event().type;
    Result<Value> value = type == YAML_SCALAR_EVENT           ? read_scalar()
                          : type == YAML_SEQUENCE_START_EVENT ? read_sequence(depth, node)
                          : type == YAML_MAPPING_START_EVENT  ? read_mapping(depth, node)
                                                              : read_alias(depth);
    if (!value) return value;
    value->set_position(position);
    if (node != nullptr) end_syntax_node(*node, *context_.events, context_.begin, context_.text);
    if (anchor != nullptr && anchor->node_index == node_index)
      anchor->value = TRY(copy_anchored_value(*value, depth));
    return value;
  }

  // Rejects infinity and NaN, and normalizes the number. Not called for a float that is a key.
  Result<> validate_real(Value& value) const {
    const Position position = value.position();
    if (!std::isfinite(value.real()))
      return context_.make_error(position, "Kubernetes cannot store infinity or NaN",
                                 "quote the value");
    if (context_.options.is_strict) value = normalize_number(value.real());
    value.set_position(position);
    return {};
  }

  Result<Value> copy_anchored_value(const Value& value, std::size_t depth) {
    const ValueSize size = compute_value_size(value);
    if (const auto limit =
            context_.alias_budget.record_copy(size.bytes, get_event().end_mark.index))
      return context_.make_error(get_current_position(), "aliases expand to more than " + *limit,
                                 "repeat fewer or smaller values");
    if (depth + size.depth > kMaxDepth) return make_depth_error();
    return value;
  }

  Result<Value> read_alias(std::size_t depth) {
    const auto anchor = anchors_.find(to_string_view(get_event().data.alias.anchor));
    if (anchor == anchors_.end()) {
      return context_.make_error(get_current_position(),
                                 "this alias has no anchor before it in the same document",
                                 "quote the value if it is text that starts with *");
    }
    const std::optional<Value>& value = anchor->second.value;
    if (!value)
      return context_.make_error(get_current_position(),
                                 "this alias is inside the value of its anchor",
                                 "rename the anchor");
    return copy_anchored_value(*value, depth);
  }

  Result<Value> read_scalar() {
    const std::string_view text = context_.events->get_scalar();
    const bool is_plain = get_event().data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    if (is_plain && flow_depth_ > 0 && text.contains('?'))
      context_.record_rejection(get_current_position(), "an unquoted ? inside [] or {}",
                                "quote the value");
    if (get_event().data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE && text.contains('/'))
      check_slash_escapes();
    const std::string_view tag = to_string_view(get_event().data.scalar.tag);
    if (tag.empty() && is_plain) return resolve_plain_scalar(text);
    // kubectl parses a comma directly after a tag as part of the tag.
    if (is_plain && text.empty() &&
        context_.input.substr(context_.events->get_offset(get_event().end_mark)).starts_with(','))
      context_.record_rejection(get_current_position(), "a comma directly after a tag",
                                "put a value or a space before the comma");
    if (!tag.starts_with(kTagPrefix)) return text;

    const std::string_view type = tag.substr(kTagPrefix.size());
    if (!matches_tag(text, type))
      context_.record_rejection(get_current_position(), fmt::format("this value as !!{}", type),
                                "correct the value, or its tag");
    if (type == "binary") {
      const auto bytes = decode_base64(text);
      if (!bytes)
        return context_.make_error(get_current_position(), "a !!binary value must be base64");
      // Replaces invalid UTF-8, as kubectl does when it serializes the value as JSON.
      return transcode_text(*bytes, "UTF-8", "UTF-8");
    }
    if (type != "int" && type != "float" && type != "bool" && type != "null") return text;
    Value value = resolve_plain_scalar(text);
    if (type == "float" && value.is_number()) return value.real();
    return value;
  }

  void check_slash_escapes() {
    const std::size_t begin = context_.events->get_offset(get_event().start_mark);
    const std::string_view quoted =
        context_.input.substr(begin, context_.events->get_offset(get_event().end_mark) - begin);
    for (std::size_t cursor = 0; (cursor = quoted.find('\\', cursor)) != std::string_view::npos;
         cursor += 2) {
      if (quoted.substr(cursor).starts_with("\\/"))
        context_.record_rejection(get_current_position(), "the escape \\/ in YAML",
                                  "write / without the backslash");
    }
  }

  static SyntaxNode* add_child_node(SyntaxNode* node) {
    return node != nullptr ? &node->children.emplace_back() : nullptr;
  }

  Result<Value> read_sequence(std::size_t depth, SyntaxNode* node) {
    const std::size_t outer_flow_depth = flow_depth_;
    if (get_event().data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE) ++flow_depth_;
    std::vector<Value> items;
    while (TRY(context_.events->parse_next_event()) != YAML_SEQUENCE_END_EVENT) {
      items.push_back(TRY(read_node(depth + 1, add_child_node(node))));
      if (items.back().type() == Value::Type::Real) TRY(validate_real(items.back()));
    }
    flow_depth_ = outer_flow_depth;
    return Value::list(std::move(items));
  }

  bool is_merge_key() const {
    return get_event().type == YAML_SCALAR_EVENT && context_.events->get_scalar() == "<<" &&
           (get_event().data.scalar.plain_implicit != 0 ||
            to_string_view(get_event().data.scalar.tag) == "tag:yaml.org,2002:merge");
  }

  Result<Value> read_key(std::size_t depth) {
    Result<Value> key = read_node(depth, nullptr);
    if (!key || key->is_string()) return key;
    if (key->is_map() || key->is_list() || key->is_null()) {
      return context_.make_error(
          key->position(), fmt::format("a key cannot be of type {}", key->type_name()),
          key->is_map() ? "if this is a template, render it first" : "quote the key");
    }
    if (get_event().type == YAML_SCALAR_EVENT && is_unsigned_integer(context_.events->get_scalar()))
      context_.record_rejection(key->position(), "a key that exceeds int64", "quote the key");
    return key;
  }

  Result<Value> read_mapping(std::size_t depth, SyntaxNode* node) {
    const std::size_t outer_flow_depth = flow_depth_;
    if (get_event().data.mapping_start.style == YAML_FLOW_MAPPING_STYLE) ++flow_depth_;
    std::vector<Member> members;
    // A merge key overrides the keys before it, and is overridden by the keys after it.
    std::map<std::string, Value> merged;
    while (TRY(context_.events->parse_next_event()) != YAML_MAPPING_END_EVENT) {
      const bool is_merge = is_merge_key();
      SyntaxNode* entry = add_child_node(node);
      if (entry != nullptr) entry->key_begin = get_offset(get_event().start_mark);
      const Value key = TRY(read_key(depth + 1));
      std::string name = format_key(key);
      if (entry != nullptr) {
        entry->key = name;
        entry->key_end = get_offset(get_event().end_mark);
      }
      const bool is_alias = TRY(context_.events->parse_next_event()) == YAML_ALIAS_EVENT;
      Value value = TRY(read_node(depth + 1, entry));
      if (value.type() == Value::Type::Real) TRY(validate_real(value));
      value.set_position(key.position());
      if (is_merge) {
        if (is_alias && value.is_list())
          context_.record_rejection(key.position(), "an alias of a list after <<",
                                    "write the list here: [*a, *b]");
        TRY(merge_maps(value, merged));
        continue;
      }
      merged.erase(name);
      members.emplace_back(std::move(name), std::move(value));
    }
    flow_depth_ = outer_flow_depth;
    Result<Value> map = build_map(std::move(members));
    if (!map || merged.empty()) return map;
    for (const auto& [name, value] : map->members()) merged.try_emplace(name, value);
    std::vector<Member> all;
    all.reserve(merged.size());
    for (auto& [name, value] : merged) all.emplace_back(name, std::move(value));
    return build_map(std::move(all));
  }

  Result<Value> build_map(std::vector<Member> members) const {
    if (context_.options.duplicates == DuplicateKeyPolicy::AllowInBranches)
      merge_branch_keys(members);
    if (context_.options.duplicate_keys != nullptr)
      context_.options.duplicate_keys->remove_overridden_members(members);
    auto map = Value::from_members(std::move(members));
    if (!map) {
      return context_.make_error(
          map.error().value.position(), "duplicate key " + to_json(map.error().key),
          "keep one of the two; if they belong to two documents, put --- between them");
    }
    return *std::move(map);
  }

  // Adds the members of `sources` to `merged`. In a list of maps, the earlier map takes precedence.
  Result<> merge_maps(const Value& sources, std::map<std::string, Value>& merged) const {
    for (const Value& source :
         std::views::reverse(sources.is_list() ? sources.items() : std::span(&sources, 1))) {
      if (!source.is_map())
        return context_.make_error(source.position(), "<< takes a map or a list of maps");
      for (const auto& [name, value] : source.members()) merged.insert_or_assign(name, value);
    }
    return {};
  }

  YamlReadContext& context_;
  std::size_t flow_depth_ = 0;
  std::size_t node_count_ = 0;
  std::map<std::string, Anchor, std::less<>> anchors_;
};

}  // namespace

std::unexpected<Error> YamlReadContext::make_error(Position position, std::string_view problem,
                                                   std::string hint) const {
  return make_bad_input_error(
      fmt::format("{}: {}", format_location(options.source, position), problem), std::move(hint));
}

void YamlReadContext::record_rejection(Position position, std::string_view construct,
                                       std::string hint) {
  if (options.is_strict && !rejection)
    rejection =
        make_error(position, fmt::format("kubectl rejects {}", construct), std::move(hint)).error();
}

Result<Value> read_yaml_document(YamlReadContext& context, SyntaxNode* root) {
  return YamlNodeReader(context).read_document(root);
}

}  // namespace crdsmith
