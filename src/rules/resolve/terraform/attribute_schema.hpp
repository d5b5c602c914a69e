#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "input/documents.hpp"

namespace crdsmith::terraform {

// The provider's metadata for a resource or an attribute that the CRD does not contain.
struct AttributeSchema {
  bool is_set = false;
  bool is_map = false;  // Its keys are data, and `fields` describes each value.
  bool is_required = false;
  bool is_computed_only = false;
  bool is_sensitive = false;
  std::vector<std::string> conflicting_paths;  // Relative to the resource, as in a.0.b.
  std::map<std::string, AttributeSchema, std::less<>> fields;
};

// Merges the definitions of `type` in outputs of `providers schema -json` and SDK schema dumps.
Result<AttributeSchema> read_resource_schema(std::span<const Document> schemas,
                                             const std::string& type);

}  // namespace crdsmith::terraform
