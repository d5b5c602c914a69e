#pragma once

#include <string_view>
#include <vector>

#include "schema/crd.hpp"
#include "value/value.hpp"

namespace crdsmith::conversion {

// With this field manager, a user who may patch the CRD can write kPreservedDataAnnotation.
inline constexpr std::string_view kRestoreFieldManager = "crdsmith-restore";

// Returns a ValidatingAdmissionPolicy and its binding, in that order, which make
// kPreservedDataAnnotation read-only for clients of `crd`. Their name depends only on the CRD's
// name. They match every version, including versions that `crd` does not define, and their
// evaluation requires no conversion.
std::vector<Value> build_preserved_data_policy(const schema::Crd& crd);

}  // namespace crdsmith::conversion
