#pragma once

#include <string>
#include <vector>

#include "rules/resolve/terraform/mapping.hpp"
#include "schema/schema.hpp"
#include "value/path.hpp"

namespace crdsmith::terraform {

// Returns whether `document` is the output of `terraform show -json`.
bool is_terraform_state(const Value& document);

// Returns the resource at `address`, which may be empty if `state` has exactly one resource.
Result<Value> find_resource(const Value& state, const std::string& address);

struct LiveState {
  Value spec;                   // The value for Mapping::spec_keys.
  Value status;                 // The value for Mapping::status_keys.
  std::vector<Path> sensitive;  // The sensitive paths, with [*] for list items.
};

// Converts `resource` to the CRD's representation. `spec` is the object's value at
// `mapping.spec_keys`, and determines what the state does not specify: the order of sets, the
// targets of references, and which zero values are kept.
LiveState convert_resource(const Value& resource, const AttributeSchema& attribute_schema,
                           const Mapping& mapping, const schema::Schema& schema, const Value& spec);

}  // namespace crdsmith::terraform
