#include "schema/coerce.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "schema/resource.hpp"
#include "schema/walk.hpp"

namespace crdsmith::schema {
namespace {

template <class Predicate>
void erase_matching_members(Value& map, const Predicate& should_erase) {
  if (std::ranges::none_of(map.members(), should_erase)) return;
  std::vector<Member> retained;
  for (const Member& member : map.members()) {
    if (!should_erase(member)) retained.push_back({member.key, std::move(*map.find(member.key))});
  }
  const Position position = map.position();
  map = *Value::from_members(std::move(retained));
  map.set_position(position);
}

const Schema* find_declared_member(const Schema& schema, std::string_view key) {
  const auto property = schema.properties.find(key);
  return property != schema.properties.end() ? &property->second
                                             : schema.additional_properties.get();
}

// Assigns `default_value` to `target` at `position`, because the default's own position refers to
// another file.
void assign_default(Value& target, const Value& default_value, Position position) {
  target = default_value;
  set_positions(target, position);
}

// Clients serialize 2.0 as 2, which the API server decodes as an integer.
void convert_integer_valued_float(Value& number) {
  const double real = number.real();
  if (std::trunc(real) != real || std::abs(real) >= 0x1p63) return;
  const Position position = number.position();
  number = static_cast<std::int64_t>(real);
  number.set_position(position);
}

void erase_null_members(Value& map, const Schema& schema) {
  erase_matching_members(map, [&](const Member& member) {
    const Schema* node =
        member.value.is_null() ? find_declared_member(schema, member.key) : nullptr;
    return node != nullptr && !node->nullable && node->default_value.is_null();
  });
}

void apply_member_defaults(Value& map, const Schema& schema) {
  erase_null_members(map, schema);
  for (const auto& [key, property] : schema.properties) {
    if (!property.default_value.is_null() && map.find(key) == nullptr) {
      assign_default(map.ensure(key), property.default_value, map.position());
    }
  }
  if (!schema.is_resource) return;
  // `walk_value` ignores the declared schemas of these fields, so their defaults are applied here.
  for (const char* key : kResourceFields) {
    const Schema* node = find_declared_member(schema, key);
    if (Value* member = node != nullptr ? map.find(key) : nullptr) apply_defaults(*member, *node);
  }
}

}  // namespace

std::vector<PrunedField> prune_unknown_fields(Value& value, const Schema& schema) {
  static const Schema* const kObjectMeta = Schema{.is_resource = true}.find_member("metadata");
  const auto is_preserved_subtree = [](const Schema* node) {
    return node == &Schema::get_untyped_schema() || node == kObjectMeta;
  };
  std::vector<PrunedField> pruned;
  walk_value(value, &schema, {},
             [&](const FieldPath& field_path, const Value& child, const Schema* node) {
               if (node == nullptr)
                 pruned.push_back({field_path.to_dotted_string(), child.position()});
               return !is_preserved_subtree(node);
             });
  if (pruned.empty()) return pruned;
  walk_value(value, &schema, {}, [&](const FieldPath&, Value& child, const Schema* node) {
    if (is_preserved_subtree(node)) return false;
    erase_matching_members(
        child, [&](const Member& member) { return node->find_member(member.key) == nullptr; });
    return true;
  });
  return pruned;
}

void apply_defaults(Value& value, const Schema& schema) {
  walk_value(value, &schema, {}, [](const FieldPath&, Value& child, const Schema* node) {
    if (node == nullptr || node == &Schema::get_untyped_schema()) return false;
    if (child.is_null() && !node->nullable)
      assign_default(child, node->default_value, child.position());
    if (child.type() == Value::Type::Real) convert_integer_valued_float(child);
    if (child.is_map()) apply_member_defaults(child, *node);
    return true;
  });
}

void prune_nulls(Value& value, const Schema& schema) {
  walk_value(value, &schema, {}, [](const FieldPath&, Value& child, const Schema* node) {
    if (node == nullptr || node == &Schema::get_untyped_schema()) return false;
    erase_null_members(child, *node);
    return true;
  });
}

void normalize_numbers(Value& value) {
  walk_value(value, &Schema::get_untyped_schema(), {},
             [](const FieldPath&, Value& child, const Schema*) {
               if (child.type() == Value::Type::Real) convert_integer_valued_float(child);
               return true;
             });
}

}  // namespace crdsmith::schema
