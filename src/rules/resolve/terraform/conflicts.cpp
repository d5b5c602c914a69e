#include "rules/resolve/terraform/conflicts.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace crdsmith::terraform {
namespace {

using schema::Schema;
using Keys = std::span<const std::string>;

std::vector<std::string> map_field_path(const std::vector<std::string>& field,
                                        const References& references, const Schema* schema) {
  std::vector<std::string> keys;
  std::vector<std::string> prefix;
  for (const std::string& name : field) {
    if (name == "0") continue;
    prefix.push_back(name);
    keys.push_back(find_property_name(prefix, references, *schema));
    schema = schema->find_member(keys.back());
    if (schema == nullptr) return {};
    if (schema->type == Schema::Type::List) schema = &schema->get_item_schema();
  }
  return keys;
}

void collect_conflicts(const AttributeSchema& attribute_schema, std::vector<std::string>& field,
                       const References& references, const Schema& spec,
                       std::set<schema::ExclusivePair>& pairs) {
  for (const std::string& conflicting_path : attribute_schema.conflicting_paths) {
    const std::vector<std::string> first = map_field_path(field, references, &spec);
    const std::vector<std::string> second =
        map_field_path(split_nonempty_parts(conflicting_path, '.'), references, &spec);
    if (first != second && !first.empty() && !second.empty())
      pairs.insert(std::minmax(first, second));
  }
  for (const auto& [name, inner] : attribute_schema.fields) {
    field.push_back(name);
    collect_conflicts(inner, field, references, spec, pairs);
    field.pop_back();
  }
}

void add_exclusive_pair(Schema& object, Keys first, Keys second) {
  if (first.empty() || second.empty()) return;
  if (first.front() != second.front()) {
    object.exclusive_pairs.emplace_back(std::vector<std::string>(std::from_range, first),
                                        std::vector<std::string>(std::from_range, second));
  } else if (const auto shared = object.properties.find(first.front());
             shared != object.properties.end()) {
    Schema& inner = shared->second;
    add_exclusive_pair(inner.items ? const_cast<Schema&>(*inner.items) : inner, first.subspan(1),
                       second.subspan(1));
  }
}

}  // namespace

void declare_conflicts(const AttributeSchema& attribute_schema, const Mapping& mapping,
                       Schema& root) {
  Schema* target = &root;
  for (const std::string& key : mapping.spec_keys) {
    const auto property = target->properties.find(key);
    if (property == target->properties.end()) return;
    target = &property->second;
  }
  std::set<schema::ExclusivePair> pairs;
  std::vector<std::string> field;
  collect_conflicts(attribute_schema, field, mapping.references, *target, pairs);
  for (const auto& [first, second] : pairs) add_exclusive_pair(*target, first, second);
}

}  // namespace crdsmith::terraform
