#pragma once

#include "validation/field_error.hpp"

namespace crdsmith::validation::crd {

// Returns `document` as decoded into the API server's Go types. Appends unknown fields and type
// mismatches to `errors` and omits them. Also omits nulls, and each "" and false that those types
// cannot distinguish from an absent field. `metadata` is unchanged.
Value decode_crd(const Value& document, FieldErrorList& errors,
                 k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::validation::crd
