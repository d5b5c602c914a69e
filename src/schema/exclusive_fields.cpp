#include "schema/exclusive_fields.hpp"

#include <algorithm>

namespace crdsmith::schema {
namespace {

// Appends the leaf fields that `constraint` requires to `fields`. Returns true if `constraint` has
// no other effect.
bool collect_required_fields(const Value& constraint, const std::vector<std::string>& parent_keys,
                             std::vector<std::vector<std::string>>& fields) {
  bool is_required_only = true;
  std::size_t nested_count = 0;
  for (const std::string& name : constraint["required"].texts()) {
    std::vector<std::string> keys = parent_keys;
    keys.push_back(name);
    const std::size_t previous_size = fields.size();
    if (const Value* inner = constraint["properties"].find(name)) {
      is_required_only = collect_required_fields(*inner, keys, fields) && is_required_only;
      ++nested_count;
    }
    if (fields.size() == previous_size) fields.push_back(std::move(keys));
  }
  for (const Value& child : constraint["allOf"].items()) {
    is_required_only = collect_required_fields(child, parent_keys, fields) && is_required_only;
  }
  return is_required_only && nested_count == constraint["properties"].members().size() &&
         std::ranges::all_of(constraint.members(), [](const Member& keyword) {
           return keyword.key == "required" || keyword.key == "properties" ||
                  keyword.key == "allOf";
         });
}

// Returns the sets of fields that `not_schema` forbids in combination.
std::vector<std::vector<std::vector<std::string>>> find_forbidden_field_sets(
    const Value& not_schema) {
  std::vector<std::vector<std::vector<std::string>>> sets;
  const bool is_any_of = not_schema.members().size() == 1 && not_schema["anyOf"].is_list();
  for (const Value& child : is_any_of ? not_schema["anyOf"].items() : std::span(&not_schema, 1)) {
    if (std::vector<std::vector<std::string>> fields; collect_required_fields(child, {}, fields))
      sets.push_back(std::move(fields));
  }
  return sets;
}

void add_one_of_pairs(std::span<const Value> alternatives, std::vector<ExclusivePair>& pairs) {
  std::vector<std::vector<std::vector<std::string>>> required(alternatives.size());
  for (std::size_t i = 0; i < alternatives.size(); ++i)
    collect_required_fields(alternatives[i], {}, required[i]);
  for (std::size_t i = 0; i < alternatives.size(); ++i) {
    if (required[i].size() != 1) continue;
    const std::vector<std::string>& field = required[i].front();
    for (const std::vector<std::vector<std::string>>& others : required) {
      if (std::ranges::contains(others, field)) continue;
      for (const std::vector<std::string>& other : others) pairs.emplace_back(field, other);
    }
    for (const std::vector<std::vector<std::string>>& others :
         find_forbidden_field_sets(alternatives[i]["not"])) {
      if (others.size() == 1) pairs.emplace_back(field, others.front());
    }
  }
}

}  // namespace

std::vector<ExclusivePair> find_exclusive_pairs(const Value& object) {
  std::vector<ExclusivePair> pairs;
  add_one_of_pairs(object["oneOf"].items(), pairs);
  if (!object["not"].is_null()) {
    for (const std::vector<std::vector<std::string>>& fields :
         find_forbidden_field_sets(object["not"])) {
      if (fields.size() == 2) pairs.emplace_back(fields.front(), fields.back());
    }
  }
  for (const Value& child : object["allOf"].items())
    pairs.append_range(find_exclusive_pairs(child));
  return pairs;
}

}  // namespace crdsmith::schema
