#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "validation/field_error.hpp"

// Merges the validation errors of a range of Kubernetes releases.
namespace crdsmith::validation {

struct VersionedError : FieldError {
  // The releases that report the error, in ascending order. Empty unless a range of several
  // releases was evaluated.
  std::vector<k8s::KubernetesVersion> kubernetes_versions;
};

using VersionedErrorList = std::vector<VersionedError>;
using VersionCheck = std::function<FieldErrorList(k8s::KubernetesVersion)>;

// Calls `check` for each release of `range`, in ascending order, and merges the identical errors.
VersionedErrorList collect_versioned_errors(k8s::KubernetesVersionRange range,
                                            const VersionCheck& check);

// Like `collect_versioned_errors`, but appends `format_version_label` to the first line of each
// message.
FieldErrorList collect_labeled_errors(k8s::KubernetesVersionRange range, const VersionCheck& check);

// Returns " [Kubernetes 1.36-1.38]", or an empty string if `kubernetes_versions` is empty.
std::string format_version_label(std::span<const k8s::KubernetesVersion> kubernetes_versions);

// Returns the errors in `target_errors` that are not in `current_errors`, which is from another
// release. Two errors with the same field path match even if their messages differ.
FieldErrorList find_added_errors(FieldErrorList current_errors, FieldErrorList target_errors);

}  // namespace crdsmith::validation
