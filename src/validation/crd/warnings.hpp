#pragma once

#include <optional>
#include <string_view>

#include "k8s/kubernetes_version.hpp"
#include "schema/crd.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::validation {

// Returns the warnings that the API server sends when `crd` is created. They have no field path.
FieldErrorList get_crd_warnings(const schema::Crd& crd,
                                k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// Returns the warning that the API server sends with each response for objects of `version`, or
// `std::nullopt` if that version is not deprecated. It has no field path and no position.
std::optional<FieldError> get_deprecation_warning(const schema::Crd& crd, std::string_view version);

}  // namespace crdsmith::validation
