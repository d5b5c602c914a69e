#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "validation/cost/node_index.hpp"

namespace crdsmith::validation::cost {

// One set of bounds for an entire schema, so that the errors of different CEL validation rules do
// not propose different values for the same field.
struct BoundProposal {
  std::vector<std::pair<const schema::Schema*, std::uint64_t>> bounds;
  // The estimates with `bounds` applied. An expression that still exceeds its limit also exceeds it
  // with the smallest valid bounds.
  std::vector<ExpressionCost> expressions;
};

// Returns rounded bounds that reduce the costs of `expressions` and their sum to within the limits,
// where bounds can achieve that. A declared bound is decreased only if adding bounds of 500
// characters and 50 items is insufficient.
BoundProposal propose_bounds(std::span<const ExpressionCost> expressions, const NodeIndex& index,
                             k8s::KubernetesVersion version);

}  // namespace crdsmith::validation::cost
