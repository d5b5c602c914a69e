#include "schema/structural_check.hpp"

#include <algorithm>

#include "schema/resource.hpp"
#include "schema/walk.hpp"

namespace crdsmith::schema {
namespace {

bool has_type(const Value& value, Schema::Type type) {
  switch (type) {
    case Schema::Type::Boolean:
      return value.type() == Value::Type::Boolean;
    case Schema::Type::Number:
      return value.is_number();
    case Schema::Type::String:
      return value.is_string();
    case Schema::Type::List:
      return value.is_list();
    case Schema::Type::Map:
      return value.is_map();
    case Schema::Type::Any:
      break;
  }
  return true;
}

// Returns the list map keys that have no default, which each item of `list` must set.
std::vector<std::string> get_required_keys(const Schema& list) {
  std::vector<std::string> keys = list.list_keys;
  std::erase_if(keys, [&](const std::string& key) {
    const Schema* field = list.get_item_schema().find_member(key);
    return field != nullptr && !field->default_value.is_null();
  });
  return keys;
}

bool is_member_superset(const Schema* superset, const Schema* subset) {
  return subset == nullptr || (superset != nullptr && is_superset(*superset, *subset));
}

bool is_map_superset(const Schema& superset, const Schema& subset) {
  const auto is_key_superset = [&](std::string_view key) {
    return is_member_superset(superset.find_member(key), subset.find_member(key));
  };
  for (const auto& [key, property] : subset.properties) {
    if (!is_key_superset(key)) return false;
  }
  for (const auto& [key, property] : superset.properties) {
    if (!subset.properties.contains(key) && !is_key_superset(key)) return false;
  }
  if (superset.is_resource != subset.is_resource &&
      !std::ranges::all_of(kResourceFields, is_key_superset)) {
    return false;
  }
  return is_member_superset(superset.find_additional_properties(),
                            subset.find_additional_properties());
}

bool is_list_superset(const Schema& superset, const Schema& subset) {
  const std::vector<std::string> subset_keys = get_required_keys(subset);
  return std::ranges::all_of(
             get_required_keys(superset),
             [&](const std::string& key) { return std::ranges::contains(subset_keys, key); }) &&
         is_superset(superset.get_item_schema(), subset.get_item_schema());
}

}  // namespace

std::vector<StructuralViolation> find_structural_violations(const Value& object,
                                                            const Schema& schema) {
  std::vector<StructuralViolation> violations;
  const auto check = [&](const FieldPath& field_path, const Value& value, const Schema* node) {
    if (node == &Schema::get_untyped_schema()) return false;
    if (node == nullptr || (value.is_null() && !node->nullable)) {
      violations.push_back({field_path.to_path(), StructuralViolation::Kind::Pruned});
      return false;
    }
    if (!value.is_null() && !has_type(value, node->type)) {
      violations.push_back({field_path.to_path(), StructuralViolation::Kind::WrongType});
      return false;
    }
    for (const std::string& key : get_required_keys(*node)) {
      for (std::size_t index = 0; const Value& item : value.items()) {
        const FieldPath item_path = field_path.make_item_path(index++);
        if (item.find(key) == nullptr)
          violations.push_back({item_path.to_path(), StructuralViolation::Kind::MissingKey});
      }
    }
    return true;
  };
  walk_value(object, &schema, {}, check);
  return violations;
}

bool has_unapplied_defaults(const Value& object, const Schema& schema) {
  bool is_unapplied = false;
  walk_value(object, &schema, {}, [&](const FieldPath&, const Value& value, const Schema* node) {
    if (is_unapplied || node == nullptr || node == &Schema::get_untyped_schema()) return false;
    is_unapplied =
        value.is_map() && std::ranges::any_of(node->properties, [&](const auto& property) {
          return !property.second.default_value.is_null() && value[property.first].is_null();
        });
    return true;
  });
  return is_unapplied;
}

bool is_superset(const Schema& superset, const Schema& subset) {
  if (&superset == &subset || &superset == &Schema::get_untyped_schema()) return true;
  if (subset.nullable && !superset.nullable) return false;
  if (superset.type != Schema::Type::Any && superset.type != subset.type) return false;
  const auto allows_type = [&](Schema::Type type) {
    return subset.type == type || subset.type == Schema::Type::Any;
  };
  return (!allows_type(Schema::Type::Map) || is_map_superset(superset, subset)) &&
         (!allows_type(Schema::Type::List) || is_list_superset(superset, subset));
}

}  // namespace crdsmith::schema
