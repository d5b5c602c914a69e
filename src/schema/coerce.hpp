#pragma once

#include <string>
#include <vector>

#include "schema/schema.hpp"
#include "value/value.hpp"

namespace crdsmith::schema {

struct PrunedField {
  std::string field;  // The field path in the API server's syntax: `spec.items[0].name`.
  Position position;
};

// Removes the members that `schema` does not declare, except in the metadata of a resource. Returns
// the removed fields.
std::vector<PrunedField> prune_unknown_fields(Value& value, const Schema& schema);

// Removes or replaces the nulls that `schema` does not allow, and applies the defaults of `schema`.
// Integer-valued floats are converted to integers, as they are when a client serializes them.
void apply_defaults(Value& value, const Schema& schema);

// Removes the null members that are neither nullable nor defaulted, as a conversion does.
void prune_nulls(Value& value, const Schema& schema);

// Converts integer-valued floats in `value` to integers. Used instead of `apply_defaults` for a CRD
// with pruning disabled.
void normalize_numbers(Value& value);

}  // namespace crdsmith::schema
