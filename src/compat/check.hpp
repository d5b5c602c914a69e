#pragma once

#include <span>
#include <vector>

#include "compat/finding.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::compat {

// Returns the breaking changes from `old_crd` to `new_crd`. An empty result means that `new_crd`
// accepts, and stores identically, every object that `old_crd` accepts without pruning.
std::vector<Finding> check_crd_change(
    const schema::Crd& old_crd, const schema::Crd& new_crd,
    k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// Pairs CRDs by name and checks them in parallel. The findings are sorted by CRD name.
std::vector<Finding> check_crd_changes(std::span<const schema::Manifest> old_crds,
                                       std::span<const schema::Manifest> new_crds);

}  // namespace crdsmith::compat
