#pragma once

#include <optional>

#include "compat/solver/query.hpp"
#include "compat/witness/differential_validator.hpp"

namespace crdsmith::compat {

// Returns `std::nullopt` if `obligation` is proved, a finding with a witness if it is refuted, and
// otherwise a finding of class Unknown.
std::optional<Finding> verify_obligation(const Obligation& obligation, SchemaPair& schemas,
                                         const DifferentialValidator& validator);

// Checks `obligation`, which `verify_obligation` has proved, for objects that have a list in a
// string field with a format. The finding has `is_harmless` set, because no typed client can decode
// such objects.
std::optional<Finding> verify_obligation_for_list_values(const Obligation& obligation,
                                                         SchemaPair& schemas,
                                                         const DifferentialValidator& validator);

}  // namespace crdsmith::compat
