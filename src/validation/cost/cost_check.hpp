#pragma once

#include <set>

#include "validation/crd/field_context.hpp"
#include "validation/object/compiled_schema.hpp"

namespace crdsmith::validation::cost {

// Adds the API server's errors about the estimated cost of the CEL validation rules of
// `rule_nodes`, which are nodes of the openAPIV3Schema `root`. Each error has a hint, and the
// bounds that fix it if there are any.
void check_schema_cost(const crd::FieldContext& root, const CompiledSchema& compiled,
                       const std::set<const CompiledSchema*>& rule_nodes);

// Removes from `errors`, the errors of `crd`, those that the API server skips when `old_crd` is
// updated to `crd`: violations of the per-expression cost limit in a version whose schema is
// unchanged.
void remove_waived_errors(FieldErrorList& errors, const Value& crd, const Value& old_crd);

}  // namespace crdsmith::validation::cost
