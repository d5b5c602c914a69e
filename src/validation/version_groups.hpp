#pragma once

#include <span>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "schema/crd.hpp"

namespace crdsmith::validation {

// Splits `range` into groups of consecutive releases that accept, and return warnings for, the same
// objects of `crds`. Within a group only the message text differs.
std::vector<k8s::KubernetesVersionRange> group_equivalent_versions(
    k8s::KubernetesVersionRange range, std::span<const schema::Crd> crds);

// Returns whether a schema of `crd` has a CEL validation rule.
bool has_validation_rules(const schema::Crd& crd);

}  // namespace crdsmith::validation
