#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rules/resolve/terraform/attribute_schema.hpp"
#include "rules/resolve/terraform/names.hpp"

namespace crdsmith::terraform {

// The `terraform:` section of a rules file.
struct MappingRules {
  References references;
  std::optional<std::vector<std::string>> spec_keys;    // The keys of `specPath`.
  std::optional<std::vector<std::string>> status_keys;  // The keys of `statusPath`.
  std::string location;                                 // The source location, for error messages.
};

// How the attributes of one Terraform resource type map to one version of a CRD.
struct Mapping {
  References references;
  std::vector<std::string> spec_keys = {
      "spec"};  // The object that receives the configurable attributes.
  std::vector<std::string> status_keys = {
      "status"};  // The object that receives the computed-only attributes.
};

// Applies the default paths, and checks the paths against `root`, the version's schema.
Result<Mapping> build_mapping(const MappingRules& rules, const AttributeSchema& attribute_schema,
                              const schema::Schema& root);

// Returns an error if no attribute of `resource`, a resource of a state, maps to the spec.
Result<> check_resource_has_mapped_attribute(const Value& resource,
                                             const AttributeSchema& attribute_schema,
                                             const Mapping& mapping, const schema::Schema& root);

// Returns the schema at `keys` below `root`, or null if the API server would prune that field.
const schema::Schema* find_schema(const schema::Schema& root, std::span<const std::string> keys);

}  // namespace crdsmith::terraform
