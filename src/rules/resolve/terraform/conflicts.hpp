#pragma once

#include "rules/resolve/terraform/mapping.hpp"

namespace crdsmith::terraform {

// Adds each pair of conflicting fields to the exclusive pairs of the innermost object that contains
// both. `root` must be newly compiled, and share no node with another schema.
void declare_conflicts(const AttributeSchema& attribute_schema, const Mapping& mapping,
                       schema::Schema& root);

}  // namespace crdsmith::terraform
