#pragma once

#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "schema/manifests.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::registry {

// Returns the error for a top-level `field` of `object` that is absent or not in
// `supported_values`.
validation::FieldError make_unsupported_error(const Value& object, const std::string& field,
                                              const std::vector<std::string>& supported_values);

// Like `validation::check_crd`, but also rejects an apiVersion other than apiextensions.k8s.io/v1.
validation::FieldErrorList check_crd_document(const schema::Crd& crd,
                                              k8s::KubernetesVersion kubernetes_version);

// Like `check_crd_document`. For a CRD that the API server accepts, also returns its warnings, and
// a warning for each schema that no value satisfies.
validation::FieldErrorList check_crd_with_warnings(const schema::Crd& crd,
                                                   k8s::KubernetesVersion kubernetes_version);

// Returns the errors and the unsatisfiable schemas that `crd` has on `target_version` but not on
// `current_version`.
validation::FieldErrorList find_added_crd_errors(const schema::Crd& crd,
                                                 k8s::KubernetesVersion current_version,
                                                 k8s::KubernetesVersion target_version);

// Returns whether `error`, of `find_added_crd_errors`, prevents even an update that keeps the
// schemas of an installed CRD. Every error prevents a create.
bool prevents_crd_update(const validation::FieldError& error);

// Returns the first error for which the API server would reject the CRD, or an empty string.
std::string describe_crd_rejection(const schema::Manifest& manifest,
                                   k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::registry
