#pragma once

#include "cel/eval/datum.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::cel {

// Returns the release that the current evaluation reproduces.
inline k8s::KubernetesVersion get_current_version() {
  return Arena::get_current_arena().get_kubernetes_version();
}

inline bool is_change_active(k8s::Change change) {
  return k8s::has_change(get_current_version(), change);
}

}  // namespace crdsmith::cel
