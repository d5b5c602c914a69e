#pragma once

#include "compat/solver/model.hpp"

namespace crdsmith::compat {

// Returns the value of `symbol` in the solver's assignment. Items beyond the representatives
// are copies, which are made distinct if the schema requires it or `are_distinct` is true.
Value build_witness(const SymbolicValue& symbol, bool are_distinct,
                    k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::compat
