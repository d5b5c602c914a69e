#pragma once

#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "schema/crd.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::validation {

// Returns the errors that the API server reports when `crd` is created.
FieldErrorList check_crd(const schema::Crd& crd,
                         k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// The following functions are for commands that write CRDs. They use the field paths of the
// manifest. Errors that depend on the cluster's version or on etcd's size limit are warnings.

// Validates `crd` without requiring the approval annotation, which a later step may add.
FieldErrorList check_generated_crd(const Value& crd,
                                   k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// Validates only the size of `crd`, and the schemas and selectable fields of `versions`. Skips a
// schema that contains a Helm placeholder.
FieldErrorList check_crd_schemas(const Value& crd, const std::vector<std::string>& versions,
                                 k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// Checks that the default of the schema `node` is pruned and valid. The field paths of the errors
// start with "default".
FieldErrorList check_default(const Value& node,
                             k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// Returns the field path and the message, without the lines that quote a CEL validation rule.
std::string format_first_line(const FieldError& error);
// Returns `format_first_line(error)`, prefixed by the CRD's name and the effect of the error.
std::string format_crd_error(const Value& crd, const FieldError& error);

}  // namespace crdsmith::validation
