#include "generators/crd/schema_source_map.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::generators {
namespace {

constexpr std::string_view kRules = "x-kubernetes-validations";

bool consume_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Removes a leading index such as "[3]" from `text` and returns the index. Returns `npos` if `text`
// does not start with an index.
std::size_t consume_index(std::string_view& text) {
  const std::size_t end = text.find(']');
  if (!text.starts_with('[') || end == text.npos) return text.npos;
  const auto index = parse_number<std::size_t>(text.substr(1, end - 1));
  text.remove_prefix(end + 1);
  return index.value_or(text.npos);
}

// Removes the first segment of `path`, and moves `source` to the child schema that it selects.
// Returns false if no Go type corresponds to that segment.
bool descend_to_child(FieldSource& source, std::string_view& path) {
  using enum FieldSource::Addressing;
  const Value& parent_schema = *source.schema;
  const FieldSource::Addressing parent_addressing = source.addressing;
  std::vector<const SchemaNode*> child_nodes;
  std::string segment;
  const auto try_segment = [&](const std::string& candidate, const SchemaNode* node,
                               const Value& schema, FieldSource::Addressing addressing) {
    if (node == nullptr || !path.starts_with(candidate)) return;
    segment = candidate;
    source.schema = &schema;
    source.addressing = addressing;
    append_merged_nodes(*node, child_nodes);
  };
  std::string name;
  if (std::string_view remainder = path; consume_prefix(remainder, ".properties["))
    name = remainder.substr(0, std::min(remainder.find("]."), remainder.size() - 1));
  for (const SchemaNode* node : source.nodes) {
    // Each node except the first is the schema of a named type.
    const bool is_declared = parent_addressing == Direct || node != source.nodes.front();
    try_segment(".items", node->items.get(), parent_schema["items"], is_declared ? Items : None);
    try_segment(".additionalProperties", node->values.get(), parent_schema["additionalProperties"],
                None);
    if (const auto property = node->properties.find(name); property != node->properties.end())
      try_segment(fmt::format(".properties[{}]", name), &property->second,
                  parent_schema["properties"][name], Direct);
  }
  if (child_nodes.empty()) return false;
  source.ancestor_nodes.append_range(std::exchange(source.nodes, std::move(child_nodes)));
  path.remove_prefix(segment.size());
  return true;
}

std::optional<golang::SourceLocation> find_rule_marker(const FieldSource& source,
                                                       const Value& entry) {
  for (const SchemaNode* node : source.nodes) {
    const auto rules = node->keywords[kRules].items();
    const auto index = static_cast<std::size_t>(std::ranges::find(rules, entry) - rules.begin());
    for (const SchemaNode::AppliedMarker& marker : node->markers) {
      if (marker.rule_count > index) return marker.location;
    }
  }
  return std::nullopt;
}

FieldSource find_schema_source(const Value& schema, const VersionSource& version,
                               std::string_view path) {
  FieldSource source{.schema = &schema, .declaration = version.location};
  append_merged_nodes(*version.node, source.nodes);
  while (descend_to_child(source, path)) {
  }
  if (source.nodes.front()->location.file != nullptr)
    source.declaration = source.nodes.front()->location;
  consume_prefix(path, ".");
  source.keyword = path.substr(0, path.find_first_of(".["));
  if (consume_prefix(path, kRules)) {
    const auto rules = (*source.schema)[kRules].items();
    if (const std::size_t index = consume_index(path); index < rules.size())
      source.marker = find_rule_marker(source, rules[index]);
  } else {
    source.marker = source.find_keyword_marker(source.keyword);
  }
  return source;
}

}  // namespace

// `x-kubernetes-list-type` comes from +listType, and `pattern` from
// +kubebuilder:validation:Pattern.
std::optional<golang::SourceLocation> FieldSource::find_keyword_marker(
    std::string_view name) const {
  consume_prefix(name, "x-kubernetes-");
  std::string marker_suffix = to_lowercase(replace_all(name, "-", ""));
  if (marker_suffix == "listmapkeys") marker_suffix.pop_back();
  for (const SchemaNode* node : nodes) {
    for (const SchemaNode::AppliedMarker& applied : node->markers) {
      if ((":" + to_lowercase(applied.name)).ends_with(":" + marker_suffix))
        return applied.location;
    }
  }
  return std::nullopt;
}

FieldSource find_field_source(std::string_view field, const Value& crd,
                              std::span<const VersionSource> sources) {
  const std::size_t index =
      consume_prefix(field, "spec.versions") ? consume_index(field) : field.npos;
  if (index >= sources.size() || sources[index].node == nullptr) {
    FieldSource source;
    for (const VersionSource& version : sources) {
      if (version.node == nullptr) continue;
      source.declaration = version.location;
      source.ancestor_nodes.push_back(version.node);
    }
    return source;
  }
  if (!consume_prefix(field, ".schema.openAPIV3Schema"))
    return {.ancestor_nodes = {sources[index].node}, .declaration = sources[index].location};
  return find_schema_source(crd["spec"]["versions"].items()[index]["schema"]["openAPIV3Schema"],
                            sources[index], field);
}

}  // namespace crdsmith::generators
