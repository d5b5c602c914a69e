#pragma once

#include "k8s/kubernetes_version.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::validation {

// Returns a warning for each schema node of `crd` whose keywords reject every value on
// `kubernetes_version`, although the API server accepts the CRD. Each has the manifest's field path
// and the position of the responsible keyword. CEL validation rules are not analyzed.
FieldErrorList find_unsatisfiable_schemas(
    const Value& crd, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::validation
