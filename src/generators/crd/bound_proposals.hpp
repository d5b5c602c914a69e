#pragma once

#include <span>

#include "generators/crd/schema_source_map.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::generators {

// Returns whether a Go field or type for which `errors` propose a bound has a marker with an error.
// That marker may be intended to set the bound.
bool is_bound_affected_by_marker_error(const validation::FieldErrorList& errors, const Value& crd,
                                       std::span<const VersionSource> sources);

// Reports each bound that `errors` propose as a warning at the affected Go field or type, with the
// marker that sets the bound. If one declaration has several proposed bounds, reports the minimum.
void report_proposed_bounds(const validation::FieldErrorList& errors, const Value& crd,
                            std::span<const VersionSource> sources);

}  // namespace crdsmith::generators
