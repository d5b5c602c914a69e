#include "compat/solver/model.hpp"

#include <fmt/format.h>

#include <utility>

#include <algorithm>
#include "encoding/json/json.hpp"
#include "k8s/formats/openapi.hpp"

namespace crdsmith::compat {

using schema::Schema;

namespace {

// Returns a schema for the ObjectMeta fields that users set.
const Schema& get_embedded_metadata_schema() {
  static const Schema kMetadata = [] {
    const auto text = std::make_shared<Schema>(Schema{.type = Schema::Type::String});
    const Schema texts{
        .type = Schema::Type::Map, .additional_properties = text, .has_value_schema = true};
    Schema metadata{.type = Schema::Type::Map};
    metadata.properties = {
        {"annotations", texts},  {"finalizers", {.type = Schema::Type::List, .items = text}},
        {"generateName", *text}, {"labels", texts},
        {"name", *text},         {"namespace", *text}};
    return metadata;
  }();
  return kMetadata;
}

}  // namespace

bool is_list_accepted_as_string(const Schema& node, k8s::KubernetesVersion kubernetes_version) {
  return node.type == Schema::Type::String && !node.is_int_or_string && !node.format.empty() &&
         node.enum_values.items().empty() &&
         formats::find_string_format(node.format, kubernetes_version) != nullptr;
}

bool contains_node(const Schema& node, const std::function<bool(const Schema&)>& predicate) {
  const auto contains_match = [&](const Schema& inner) { return contains_node(inner, predicate); };
  return predicate(node) || (node.items && contains_match(*node.items)) ||
         (node.has_value_schema && contains_match(*node.additional_properties)) ||
         std::ranges::any_of(std::views::values(node.properties), contains_match);
}

const Schema* find_member_schema(const Schema* map, std::string_view key, Level level) {
  static const Schema kMap{.type = Schema::Type::Map};
  static const Schema kString{.type = Schema::Type::String};
  if (map == nullptr) return nullptr;
  const auto declared = map->properties.find(key);
  const bool is_resource = level == Level::Root || level == Level::Embedded;
  if (declared != map->properties.end() && (key != "metadata" || is_resource))
    return &declared->second;
  if (is_resource && key == "metadata") return &kMap;
  if (level == Level::EmbeddedMetadata) {
    const Schema* field = get_embedded_metadata_schema().find_member(key);
    return field != nullptr ? field
                            : Schema{.is_resource = true}.find_member("metadata")->find_member(key);
  }
  if (map->is_resource && key == "metadata") return &get_embedded_metadata_schema();
  if (map->is_resource && (key == "apiVersion" || key == "kind")) return &kString;
  return level == Level::Metadata && (key == "name" || key == "generateName")
             ? &kString
             : map->find_member(key);
}

Level get_child_level(Level parent, std::string_view key, const Schema* old_node,
                      const Schema* new_node) {
  if (key == "metadata" && parent == Level::Root) return Level::Metadata;
  if (key == "metadata" && parent == Level::Embedded) return Level::EmbeddedMetadata;
  const bool is_embedded =
      old_node != nullptr && old_node->is_resource && new_node != nullptr && new_node->is_resource;
  return is_embedded ? Level::Embedded : Level::Inner;
}

Variable& Model::add_variable(const Schema* schema, const Variable* condition) {
  return variables_.emplace_back(Variable{variables_.size(), schema, condition});
}

SymbolicValue& Model::add_symbol(std::string name, SymbolicValue* parent, const Schema* old_schema,
                                 const Schema* new_schema) {
  SymbolicValue& symbol = symbols_.emplace_back(std::move(name), parent, old_schema, new_schema);
  symbol.is_in_indexed_item = parent != nullptr && parent->is_in_indexed_item;
  symbol.presence = &add_variable();
  symbol.value = &add_variable(old_schema, symbol.presence);
  symbol.value->boundaries.is_lenient = is_lenient_;
  symbol.value->boundaries.includes_lists = includes_list_values(*old_schema);
  symbol.value->boundaries.kubernetes_version = kubernetes_version_;
  symbol.level = get_child_level(Level::Inner, {}, old_schema, new_schema);
  return symbol;
}

SymbolicValue& Model::add_root(std::string name, const Schema& old_schema,
                               const Schema& new_schema) {
  SymbolicValue& symbol = add_symbol(std::move(name), nullptr, &old_schema, &new_schema);
  symbol.level = Level::Root;
  add_constraint(is_present(symbol) & has_type(symbol, Value::Type::Map));
  return symbol;
}

SymbolicValue* Model::get_field(SymbolicValue& map, const std::string& key) {
  if (const auto known = map.fields.find(key); known != map.fields.end()) return known->second;
  const Schema* old_schema = find_member_schema(map.old_schema, key, map.level);
  if (old_schema == nullptr) return nullptr;
  SymbolicValue& symbol = add_symbol(map.name + to_json(key), &map, old_schema,
                                     find_member_schema(map.new_schema, key, map.level));
  // Sharing the variable lets formulas simplify `has` on a required field.
  const Schema& parent = *map.old_schema;
  if (std::ranges::contains(parent.required, key) && old_schema->default_value.is_null() &&
      parent.type == Schema::Type::Map && !parent.nullable && !map.is_derived) {
    symbol.value->condition = symbol.presence = map.presence;
  }
  symbol.level = get_child_level(map.level, key, old_schema, symbol.new_schema);
  const bool is_declared = map.old_schema->properties.contains(key) ||
                           (map.new_schema != nullptr && map.new_schema->properties.contains(key));
  const Formula is_counted = is_declared || map.level == Level::Metadata ||
                                     map.level == Level::EmbeddedMetadata ||
                                     map.old_schema->is_resource
                                 ? true
                                 : !has_size_at_most(map, 0);
  add_constraint(
      is_present(symbol).implies(is_present(map) & has_type(map, Value::Type::Map) & is_counted));
  return map.fields[key] = &symbol;
}

void Model::add_elements(SymbolicValue& container, Value::Type type, std::size_t count) {
  const bool is_list = type == Value::Type::List;
  const auto get_element_schema = [&](const Schema* outer) {
    return outer == nullptr ? nullptr
           : is_list        ? &outer->get_item_schema()
                            : outer->find_additional_properties();
  };
  if (get_element_schema(container.old_schema) == nullptr) return;
  for (std::size_t i = 0; i < count; ++i) {
    SymbolicValue& symbol = add_symbol(
        fmt::format("{}[{}{}]", container.name, is_list ? "" : "#", i), &container,
        get_element_schema(container.old_schema), get_element_schema(container.new_schema));
    const Formula exists = is_present(container) & has_type(container, type) &
                           !has_size_at_most(container, static_cast<std::int64_t>(i));
    constrain_presence(symbol, exists);
    (is_list ? container.items : container.entries).push_back(&symbol);
    if (is_list) continue;
    static const Schema kKey{.type = Schema::Type::String};
    symbol.key = &get_derived_symbol(symbol.name + "key", kKey);
    add_constraint(is_present(*symbol.key));
  }
}

const std::vector<SymbolicValue*>& Model::get_items(SymbolicValue& list, std::size_t count) {
  if (list.items.empty()) add_elements(list, Value::Type::List, count);
  return list.items;
}

const std::vector<SymbolicValue*>& Model::get_entries(SymbolicValue& map, std::size_t count) {
  if (map.entries.empty()) add_elements(map, Value::Type::Map, count);
  return map.entries;
}

SymbolicValue& Model::get_indexed_item(SymbolicValue& list, std::int64_t index) {
  SymbolicValue*& symbol = list.indexed_items[index];
  if (symbol != nullptr) return *symbol;
  symbol = &add_symbol(fmt::format("{}[={}]", list.name, index), &list,
                       &list.old_schema->get_item_schema(),
                       list.new_schema != nullptr ? &list.new_schema->get_item_schema() : nullptr);
  symbol->is_in_indexed_item = true;
  if (index >= 0)
    constrain_presence(*symbol, is_present(list) & has_type(list, Value::Type::List) &
                                    !has_size_at_most(list, index));
  return *symbol;
}

void Model::constrain_presence(const SymbolicValue& symbol, const Formula& exists) {
  add_constraint(exists.implies(is_present(symbol)) & is_present(symbol).implies(exists));
}

SymbolicValue& Model::get_derived_symbol(const std::string& name, const Schema& schema) {
  SymbolicValue*& symbol = derived_[name];
  if (symbol == nullptr) {
    symbol = &add_symbol(name, nullptr, &schema, &schema);
    symbol->is_derived = true;
    symbol->value->boundaries.is_lenient = false;
  }
  return *symbol;
}

Formula Model::make_atom(Variable& variable, const std::string& name, Predicate predicate) {
  const auto [entry, is_new] = atoms_.try_emplace({variable.index, name});
  if (is_new) {
    entry->second = {&variable, nullptr,
                     [predicate = std::move(predicate)](const Sample& sample, const Sample&) {
                       return predicate(sample);
                     },
                     atoms_.size()};
    variable.atoms.push_back(&entry->second);
  }
  return Formula(entry->second);
}

Formula Model::make_relation_atom(Variable& first, Variable& second, const std::string& name,
                                  Relation predicate) {
  const auto [entry, is_new] =
      atoms_.try_emplace({first.index, fmt::format("{} #{}", name, second.index)});
  if (is_new) entry->second = {&first, &second, std::move(predicate), atoms_.size()};
  first.is_varied = second.is_varied = true;
  return Formula(entry->second);
}

Formula Model::is_set(Variable& variable) {
  return make_atom(variable, "", [](const Sample& sample) { return sample.value.is_true(); });
}

Formula Model::get_flag(const std::string& name) {
  Variable*& variable = flags_[name];
  if (variable == nullptr) variable = &add_variable();
  return is_set(*variable);
}

Formula Model::is_present(const SymbolicValue& symbol) { return is_set(*symbol.presence); }

Formula Model::is_null_input(SymbolicValue& field) {
  if (field.null_input == nullptr) {
    field.null_input = &add_variable();
    add_constraint(is_set(*field.null_input)
                       .implies((!is_present(field)) & is_present(*field.parent) &
                                has_type(*field.parent, Value::Type::Map)));
  }
  return is_set(*field.null_input);
}

Formula Model::has_type(const SymbolicValue& symbol, Value::Type type) {
  // The schema determines the result in most cases, and formulas without the redundant atoms are
  // easier to compare.
  const Schema& schema = *symbol.old_schema;
  if (type == Value::Type::Null && !schema.nullable) return false;
  if (symbol.value->boundaries.includes_lists) {
    if (type != Value::Type::Null && type != Value::Type::String && type != Value::Type::List)
      return false;
  } else if (type != Value::Type::Null && schema.type != Schema::Type::Any) {
    using enum Schema::Type;
    constexpr std::array kTypes = {Any, Boolean, Number, Number, String, List, Map};
    const bool excludes_floats = schema.is_integer && !symbol.value->boundaries.is_lenient;
    if (kTypes[std::to_underlying(type)] != schema.type ||
        (type == Value::Type::Real && excludes_floats))
      return false;
    if (!schema.nullable && (schema.type != Number || excludes_floats)) return true;
  }
  return make_atom(*symbol.value, fmt::format("type {}", std::to_underlying(type)),
                   [type](const Sample& sample) { return sample.value.type() == type; });
}

Formula Model::has_size_at_most(const SymbolicValue& symbol, std::int64_t limit) {
  if (limit < 0 || limit >= sampling::kMaxSize) return limit >= 0;
  symbol.value->boundaries.sizes.insert(limit);
  return make_atom(*symbol.value, fmt::format("size {}", limit),
                   [limit](const Sample& sample) { return sample.size <= limit; });
}

}  // namespace crdsmith::compat
