#pragma once

#include <cstdint>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "schema/crd.hpp"

namespace crdsmith::testing {

struct CrdChange {
  schema::Crd old_crd;
  schema::Crd new_crd;
};

// Appends the schema `node` and every schema below it to `nodes`.
void collect_nodes(Value& node, std::vector<Value*>& nodes);

// Returns a small CRD with up to three versions, and a copy in which schemas,
// versions, the storage version or subresources are mutated. Each `seed` has its own kind.
CrdChange make_random_crd_change(std::uint32_t seed,
                                 k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::testing
