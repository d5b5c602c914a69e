#include "rules/fields/schema_edit.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::rules {
namespace {

enum class MissingFieldPolicy : std::uint8_t { Reject, RequireSchema, Declare };

Result<Value*> find_items_schema(Value& node, const Path& visited_path, const FieldRef& field) {
  for (const char* keyword : {"items", "additionalProperties"}) {
    if (node[keyword].is_map()) return node.find(keyword);
  }
  return field.make_error(
      fmt::format("{} is not a list or map with a schema for its values", visited_path.to_string()),
      "remove the [*], or give the CRD that schema");
}

Result<Value*> find_property_schema(Value& node, const std::string& key, const Path& visited_path,
                                    const FieldRef& field, MissingFieldPolicy missing) {
  if (node["properties"].find(key) != nullptr) return node.find("properties")->find(key);
  const std::string parent_path = visited_path.empty() ? "the object" : visited_path.to_string();
  if (node["type"].text() == "array" || node["additionalProperties"].is_map()) {
    return field.make_error(fmt::format("{} has items or values, not a field {}", parent_path, key),
                            fmt::format("write {}[*]", parent_path));
  }
  std::vector<std::string> known;
  for (const Member& property : node["properties"].members()) known.push_back(property.key);
  const std::string hint = suggest_name(key, known);
  // The parent of a legacy field may also have been removed, so the parent is declared, unless a
  // similar property name suggests a typo.
  if (missing == MissingFieldPolicy::Declare && hint.empty() && !visited_path.empty() &&
      node["type"].text() == "object") {
    return &(node.ensure("properties").ensure(key) = Value::map({{"type", "object"}}));
  }
  const char* default_hint = missing == MissingFieldPolicy::RequireSchema
                                 ? "give the rule the field's schema"
                                 : "correct the path, or limit the rule with versions:";
  return field.make_error(fmt::format("{} has no field {}", parent_path, key),
                          hint.empty() ? default_hint : hint);
}

Result<Value*> traverse_schema(Value& root, const FieldRef& field, std::size_t levels_above,
                               MissingFieldPolicy missing) {
  const auto steps = field.path.get_steps();
  Value* node = &root;
  Path visited_path;
  for (const Path::Step& step : steps.first(steps.size() - levels_above)) {
    const auto* key = std::get_if<std::string>(&step);
    const bool is_in_scope = visited_path.get_steps().size() < field.scope.get_steps().size();
    node = TRY(key != nullptr
                   ? find_property_schema(*node, *key, visited_path, field,
                                          is_in_scope ? MissingFieldPolicy::Reject : missing)
                   : find_items_schema(*node, visited_path, field));
    visited_path.push_step(step);
  }
  return node;
}

// Returns the values of `keyword` in `object` and in each item of its allOf.
std::vector<Value*> find_constraints(Value& object, const std::string& keyword) {
  std::vector<Value*> found = {object.find(keyword)};
  if (Value* parts = object.find("allOf")) {
    for (Value& part : parts->items()) found.push_back(part.find(keyword));
  }
  std::erase(found, nullptr);
  return found;
}

}  // namespace

Result<Value*> find_field_schema(Value& root, const FieldRef& field) {
  return traverse_schema(root, field, 0, MissingFieldPolicy::Reject);
}

Result<Value*> find_ancestor_schema(Value& root, const FieldRef& field, std::size_t levels) {
  return traverse_schema(root, field, levels, MissingFieldPolicy::Reject);
}

Result<> check_field_declaration(Value& root, const FieldRef& field) {
  TRY(traverse_schema(root, field, 0, MissingFieldPolicy::RequireSchema));
  return {};
}

Result<Value> add_legacy_field(Value& root, const FieldRef& field, Value schema,
                               const std::string& text, const std::string& default_text) {
  Value& parent = *TRY(traverse_schema(root, field, 1, MissingFieldPolicy::Declare));
  if (parent["type"].text() != "object" || !parent["additionalProperties"].is_null()) {
    return field.make_error(field.to_string() + " is not in an object with named fields",
                            "for a list or map, write [*] before the name");
  }
  if (is_required(parent, field.keys.back())) {
    return field.make_error(field.to_string() + " is required, so it cannot be a legacy field",
                            "make it optional in the CRD");
  }
  Value& declared = parent.ensure("properties").ensure(field.keys.back());
  if (declared.is_null()) {
    declared = std::move(schema);
    declared.erase("default");
    declared.erase("description");
  }
  if (!text.empty() || !to_lowercase(declared["description"].text()).contains("deprecated")) {
    declared.ensure("description") = text.empty() ? default_text : text;
  }
  return declared;
}

bool is_required(const Value& object, std::string_view name) {
  return std::ranges::contains(object["required"].items(), Value(name));
}

bool make_optional(Value& object, std::string_view name) {
  std::vector<std::string> required = object["required"].texts();
  if (std::erase(required, name) == 0) return false;
  object.ensure("required") = Value::list_of(required);
  if (required.empty()) object.erase("required");
  return true;
}

Value make_presence_schema(Keys keys) {
  Value schema = Value::map({{"required", Value::list_of(keys.first(1))}});
  if (keys.size() > 1)
    schema.ensure("properties").ensure(keys.front()) = make_presence_schema(keys.subspan(1));
  return schema;
}

void add_constraint(Value& object, const std::string& keyword, Value constraint) {
  for (const Value* present : find_constraints(object, keyword)) {
    if (*present == constraint) return;
  }
  if (object[keyword].is_null()) {
    object.ensure(keyword) = std::move(constraint);
  } else {
    object.ensure("allOf").append(Value::map({{keyword, std::move(constraint)}}));
  }
}

void add_alternative(Value& object, const Value& existing, const Value& alternative) {
  for (const char* keyword : {"anyOf", "oneOf"}) {
    for (Value* choices : find_constraints(object, keyword)) {
      if (std::ranges::contains(choices->items(), existing) &&
          !std::ranges::contains(choices->items(), alternative))
        choices->append(alternative);
    }
  }
}

Result<> check_not_list_key(Value& root, const FieldRef& field) {
  if (field.scope.empty() || field.keys.size() != 1) return {};
  const Value& list = *TRY(find_ancestor_schema(root, field, 2));
  if (!std::ranges::contains(list["x-kubernetes-list-map-keys"].items(), Value(field.keys.front())))
    return {};
  return field.make_error(
      field.to_string() + " is a key of its list, so the API server requires it in every item",
      "change it in a new version instead");
}

Result<> check_optional_field(Value& root, const FieldRef& field) {
  TRY(check_not_list_key(root, field));
  if ((*TRY(find_field_schema(root, field)))["default"].is_null()) return {};
  return field.make_error(
      field.to_string() + " has a default, so the server would set it in every object",
      "remove the default from the CRD");
}

void add_exclusivity_constraint(Value& object, const std::vector<std::string>& names) {
  Value alternatives = Value::list();
  Value pairs = Value::list();
  bool was_required = false;
  for (auto name = names.begin(); name != names.end(); ++name) {
    was_required = make_optional(object, *name) || was_required;
    alternatives.append(make_presence_schema({name, 1}));
    for (auto other = name + 1; other != names.end(); ++other) {
      pairs.append(Value::map({{"required", Value::list({*name, *other})}}));
    }
  }
  const auto has_all_alternatives = [&](const Value* choices) {
    return std::ranges::all_of(alternatives.items(), [&](const Value& alternative) {
      return std::ranges::contains(choices->items(), alternative);
    });
  };
  if (was_required) {
    add_constraint(object, "oneOf", std::move(alternatives));
  } else if (std::ranges::none_of(find_constraints(object, "oneOf"), has_all_alternatives)) {
    add_constraint(object, "not",
                   names.size() == 2 ? pairs.items()[0] : Value::map({{"anyOf", pairs}}));
  }
}

Result<> check_list_keys(Value& root, const FieldRef& field, const std::vector<std::string>& keys) {
  if (keys.empty()) return {};
  if (field.scope.empty())
    return field.make_error("key names a field of list items, but the path has no [*]");
  Value& item = *TRY(find_ancestor_schema(root, field, field.keys.size()));
  for (const std::string& key : keys)
    TRY(find_property_schema(item, key, field.scope, field, MissingFieldPolicy::Reject));
  return {};
}

Result<> check_siblings(const FieldRef& first, const FieldRef& second) {
  const auto get_parent_steps = [](const FieldRef& field) {
    return field.path.get_steps().first(field.path.get_steps().size() - 1);
  };
  if (first.path == second.path)
    return second.make_error(second.to_string() + " is named twice", "name two different fields");
  if (std::ranges::equal(get_parent_steps(first), get_parent_steps(second))) return {};
  return second.make_error(fmt::format("{} and {} must be fields of the same object",
                                       first.to_string(), second.to_string()));
}

}  // namespace crdsmith::rules
