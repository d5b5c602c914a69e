#include "rules/resolve/terraform/mapping.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/option_name.hpp"

namespace crdsmith::terraform {
namespace {

using schema::Schema;

// Returns the properties of `parent` that top-level attributes of `attribute_schema` map to.
std::set<std::string> get_mapped_properties(const AttributeSchema& attribute_schema,
                                            const References& references, const Schema& parent) {
  std::set<std::string> properties;
  for (const auto& [name, attribute] : attribute_schema.fields) {
    std::string key = find_property_name({name}, references, parent);
    if (!attribute.is_computed_only && parent.properties.contains(key))
      properties.insert(std::move(key));
  }
  return properties;
}

struct Candidate {
  std::vector<std::string> keys;
  std::size_t attribute_count = 0;
};

// Returns the outermost object at or below `keys` to which the most attributes map.
Candidate find_object_with_most_attributes(const AttributeSchema& attribute_schema,
                                           const References& references, const Schema& object,
                                           const std::vector<std::string>& keys) {
  const std::set<std::string> mapped = get_mapped_properties(attribute_schema, references, object);
  Candidate best{keys, mapped.size()};
  for (const auto& [name, property] : object.properties) {
    if (mapped.contains(name) || property.properties.empty()) continue;
    std::vector<std::string> inner_keys = keys;
    inner_keys.push_back(name);
    Candidate inner =
        find_object_with_most_attributes(attribute_schema, references, property, inner_keys);
    if (inner.attribute_count > best.attribute_count) best = std::move(inner);
  }
  return best;
}

// Returns the key path `nested`, which is Crossplane's convention, if `root` declares that path,
// and otherwise its parent path.
std::vector<std::string> get_default_keys(std::vector<std::string> nested, const Schema& root) {
  const Schema* parent = root.find_member(nested.front());
  if (parent == nullptr || !parent->properties.contains(nested.back())) nested.pop_back();
  return nested;
}

}  // namespace

const Schema* find_schema(const Schema& root, std::span<const std::string> keys) {
  const Schema* schema = &root;
  for (const std::string& key : keys) {
    if (schema != nullptr) schema = schema->find_member(key);
  }
  return schema;
}

Result<Mapping> build_mapping(const MappingRules& rules, const AttributeSchema& attribute_schema,
                              const Schema& root) {
  for (const std::optional<std::vector<std::string>>& keys : {rules.spec_keys, rules.status_keys}) {
    if (!keys) continue;
    const Schema* schema = find_schema(root, *keys);
    if (schema == nullptr ||
        (schema->type != Schema::Type::Map && schema->type != Schema::Type::Any)) {
      return make_bad_input_error(
          fmt::format("{}: the CRD has no object at {}", rules.location, join_strings(*keys, ".")),
          "specPath and statusPath must each name a field of type object");
    }
  }
  Mapping mapping{rules.references,
                  rules.spec_keys.value_or(get_default_keys({"spec", "forProvider"}, root)),
                  rules.status_keys.value_or(get_default_keys({"status", "atProvider"}, root))};
  const Schema* target = find_schema(root, mapping.spec_keys);
  if (rules.spec_keys || target == nullptr) return mapping;
  const Candidate best = find_object_with_most_attributes(attribute_schema, rules.references,
                                                          *target, mapping.spec_keys);
  if (best.keys == mapping.spec_keys) return mapping;
  return make_bad_input_error(
      fmt::format("{} has a field for {} of the Terraform resource, but {} has one for {}",
                  join_strings(best.keys, "."), format_count(best.attribute_count, "attribute"),
                  join_strings(mapping.spec_keys, "."),
                  get_mapped_properties(attribute_schema, rules.references, *target).size()),
      fmt::format("name the object in the rules file, as in terraform: {{specPath: {}}}",
                  join_strings(best.keys, ".")));
}

Result<> check_resource_has_mapped_attribute(const Value& resource,
                                             const AttributeSchema& attribute_schema,
                                             const Mapping& mapping, const Schema& root) {
  const Schema* target = find_schema(root, mapping.spec_keys);
  const auto is_mapped = [&](const Member& attribute) {
    const auto match = attribute_schema.fields.find(attribute.key);
    return match != attribute_schema.fields.end() && !match->second.is_computed_only &&
           target->find_member(find_property_name({attribute.key}, mapping.references, *target)) !=
               nullptr;
  };
  if (target != nullptr && std::ranges::any_of(resource["values"].members(), is_mapped)) return {};
  return make_bad_input_error(
      fmt::format("no attribute of {} in the Terraform state maps to a field of {}",
                  resource["address"].text(), join_strings(mapping.spec_keys, ".")),
      "check " + format_option("address") + ", or set terraform.specPath in the rules file");
}

}  // namespace crdsmith::terraform
