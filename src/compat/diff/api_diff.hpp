#pragma once

#include <vector>

#include "compat/finding.hpp"
#include "schema/crd.hpp"

namespace crdsmith::compat {

// Returns the findings that do not depend on objects: versions, names, scope and subresources.
std::vector<Finding> compare_apis(const schema::Crd& old_crd, const schema::Crd& new_crd);

// Returns whether `first` and `second`, which are parts of CRDs, are equal except for their
// descriptions.
bool equals_ignoring_descriptions(const Value& first, const Value& second);

}  // namespace crdsmith::compat
