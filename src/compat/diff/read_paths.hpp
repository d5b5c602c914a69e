#pragma once

#include <span>
#include <vector>

#include "compat/finding.hpp"
#include "schema/crd.hpp"

namespace crdsmith::compat {

// Returns the findings for objects that are written through one version, stored in a second and
// read through a third, where the CRD has no conversion webhook. It skips the fields that one of
// `reported` already covers.
std::vector<Finding> check_read_paths(const schema::Crd& old_crd, const schema::Crd& new_crd,
                                      std::span<const Finding> reported,
                                      k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::compat
