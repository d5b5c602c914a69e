#pragma once

#include <functional>
#include <span>
#include <vector>

#include "compat/finding.hpp"
#include "schema/crd.hpp"

namespace crdsmith::compat {

// Converts `object` to `version`. Returns false if that is not possible offline.
using ConvertObject = std::function<bool(Value& object, const std::string& version)>;

// Returns findings for the objects that `new_crd` rejects, in their own version or in an added
// version, and that none of `reported` counts as rejected. The findings have no witness: the caller
// counts the affected objects, and discards each finding whose count is zero.
std::vector<Finding> make_rejection_findings(const schema::Crd& old_crd, const schema::Crd& new_crd,
                                             std::span<const Finding> reported,
                                             const ConvertObject& convert,
                                             k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::compat
