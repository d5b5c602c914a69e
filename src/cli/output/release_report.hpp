#pragma once

#include "rollout/status.hpp"

namespace crdsmith::cli {

// Prints the rejections that are predicted for the target Kubernetes releases of `status`. Prints
// nothing if there are no target releases.
void print_release_rejections(const rollout::ClusterStatus& status);

}  // namespace crdsmith::cli
