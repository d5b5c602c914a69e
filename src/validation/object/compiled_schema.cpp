#include "validation/object/compiled_schema.hpp"
#include "k8s/release_changes.hpp"

#include <algorithm>
#include <array>

namespace crdsmith::validation {

using schema::Schema;

namespace {

std::optional<std::vector<CompiledRule>> compile_node_rules(const Schema& node,
                                                            cel::Environment environment) {
  return cel::get_schema_type(node).transform([&](const cel::Type& self) {
    std::vector<CompiledRule> compiled;
    for (const Value& entry : node.x_validations.items())
      compiled.push_back(compile_rule(entry, node, self, environment));
    return compiled;
  });
}

void compile_format(CompiledSchema& compiled) {
  const Schema& node = *compiled.node;
  const k8s::KubernetesVersion version = compiled.environment.version;
  const std::string_view type = node.is_int_or_string ? "" : get_type_name(node);
  compiled.numeric_range = get_numeric_range(type, node.format, version);
  if (node.format.empty()) return;
  if (type.empty() || type == "string" || !k8s::has_change(version, k8s::Change::NumericFormats)) {
    compiled.format = formats::find_string_format(node.format, version);
    compiled.has_format = compiled.format != nullptr;
  } else {
    compiled.has_format = is_numeric_format(type, node.format);
  }
}

}  // namespace

const CompiledSchema* CompiledSchema::find_member(std::string_view key) const {
  const auto property =
      std::ranges::lower_bound(properties, key, {}, [](const auto& entry) { return entry.first; });
  return property != properties.end() && property->first == key ? property->second
                                                                : additional_properties;
}

const CompiledSchema& CompiledSchema::get_item_schema() const {
  static const CompiledSchema kUntyped{.node = &Schema::get_untyped_schema()};
  return items != nullptr ? *items : kUntyped;
}

const Result<formats::Pattern>& CompiledSchema::get_pattern() const {
  return lazy_pattern->get([&] { return formats::Pattern::compile(node->pattern); });
}

const std::optional<std::vector<CompiledRule>>& CompiledSchema::get_rules() const {
  return lazy_rules.get([&] { return compile_node_rules(*node, environment); });
}

const std::optional<std::vector<CompiledRule>>& CompiledSchema::get_stored_rules() const {
  if (environment.mode == cel::Environment::Mode::StoredExpressions) return get_rules();
  return lazy_stored_rules.get([&] { return compile_node_rules(*node, {environment.version}); });
}

const CompiledSchema& CompiledSchemaCache::get_compiled_schema(const Schema& node) {
  const std::scoped_lock lock(mutex_);
  return compile_node(node);
}

const CompiledSchema& CompiledSchemaCache::compile_node(const Schema& node) {
  CompiledSchema& compiled = nodes_[&node];
  if (compiled.node != nullptr) return compiled;
  compiled.node = &node;
  compiled.environment = environment_;
  compiled.has_rules = !node.x_validations.items().empty();
  compiled.has_list_types = node.list_type != Schema::ListType::Atomic;
  compiled.has_resources = node.is_resource;
  compile_format(compiled);
  if (!node.pattern.empty()) compiled.lazy_pattern = &patterns_[node.pattern];
  for (const Value& enum_value : node.enum_values.items()) {
    if (enum_value.is_string()) compiled.enum_strings.emplace_back(enum_value.text());
  }
  std::ranges::sort(compiled.enum_strings);

  const auto compile_child = [&](const Schema& child) {
    const CompiledSchema& compiled_child = compile_node(child);
    compiled.has_rules |= compiled_child.has_rules;
    compiled.has_list_types |= compiled_child.has_list_types;
    compiled.has_resources |= compiled_child.has_resources;
    return &compiled_child;
  };
  compiled.properties.reserve(node.properties.size());
  for (const auto& [key, child] : node.properties) {
    compiled.properties.emplace_back(key, compile_child(child));
  }
  if (node.has_value_schema)
    compiled.additional_properties = compile_child(*node.additional_properties);
  if (node.items) compiled.items = compile_child(*node.items);
  for (const Schema& subschema : node.all_of) compiled.all_of.push_back(&compile_node(subschema));
  for (const Schema& subschema : node.any_of) compiled.any_of.push_back(&compile_node(subschema));
  for (const Schema& subschema : node.one_of) compiled.one_of.push_back(&compile_node(subschema));
  if (node.not_schema) compiled.not_schema = &compile_node(*node.not_schema);
  return compiled;
}

std::string_view get_type_name(const Schema& node) {
  static constexpr std::array kNames = {"", "boolean", "number", "string", "array", "object"};
  return node.is_integer ? "integer" : kNames.at(static_cast<std::size_t>(node.type));
}

}  // namespace crdsmith::validation
