#pragma once

#include <map>
#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// Waits until the CRDs in `written` are established under the names that they request. Returns the
// error of each that is not; a name conflict ends that CRD's wait immediately.
std::map<std::string, Error> wait_for_established_crds(
    RolloutContext& context, const std::vector<const schema::Crd*>& written);

}  // namespace crdsmith::rollout
