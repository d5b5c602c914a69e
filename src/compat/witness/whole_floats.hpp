#pragma once

#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

namespace crdsmith::compat {

// Returns whether `value` contains an integer-valued float such as 1.0, and `kubernetes_version`
// accepts no other float in an integer field. On older releases a witness uses 1.000000001, which
// serialization preserves.
bool depends_on_integer_valued_floats(const Value& value,
                                      k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::compat
