#pragma once

#include <span>
#include <vector>

#include "compat/finding.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::compat {

// Returns a finding for each reason why the API server would reject an added or changed CRD, except
// for the errors that the old CRD also has, which the API server allows in an update. Only a
// version whose schema is unchanged may have an expression over the limit on estimated cost. Fails
// if a keyword has the wrong type, such as `maximum: "5"`, which a comparison would misread.
Result<std::vector<Finding>> check_installation(
    std::span<const schema::Manifest> old_crds, std::span<const schema::Manifest> new_crds,
    k8s::KubernetesVersionRange kubernetes_versions = {});

}  // namespace crdsmith::compat
