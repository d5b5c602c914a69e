#pragma once

#include <vector>

#include "compat/solver/query.hpp"
#include "compat/witness/differential_validator.hpp"

namespace crdsmith::compat {

// Returns the findings for CEL validation rules that are true for every old object, but whose
// evaluation can exceed the API server's run-time cost limit for one evaluation or for one object.
// `proven_obligations` are the obligations of kind SatisfiesRule that were proved.
std::vector<Finding> check_cost_limits(std::span<const Obligation* const> proven_obligations,
                                       const SchemaDiff& diff, SchemaPair& schemas,
                                       const DifferentialValidator& validator);

}  // namespace crdsmith::compat
