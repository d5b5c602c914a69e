#pragma once

#include <set>

#include "cel/syntax/expression.hpp"
#include "schema/schema.hpp"

namespace crdsmith::compat {

// A value that is valid under `old_node` and is read by a CEL validation rule of `new_node`.
struct NodePair {
  const schema::Schema* old_node = nullptr;  // Null if no old object has the value.
  const schema::Schema* new_node = nullptr;

  // A new field with a default has its new schema as `old_node`.
  NodePair get_member(std::string_view key) const;
  // Returns the pair for the items of a list or the values of a map.
  NodePair get_element() const;
};

// The sizes that an estimate assumes for strings, lists and maps.
struct SizeLimits {
  double unbounded_bytes = 0;  // The serialized size of a value whose schema has no size limit.
  double max_size = 0;         // Also caps the size limits that a schema declares.

  // Returns the maximum number of characters, items or map members of a value of `node`.
  double get_max_size(const schema::Schema& node) const;
};

struct CostEstimate {
  double cost = 0;
  std::set<const schema::Schema*> sized_nodes;  // The old nodes whose sizes the cost depends on.
};

// Returns an upper bound on the run-time cost of one evaluation of the CEL validation rule `rule`
// on the value `self`. Unlike the API server's static estimate, it uses the limits of the old
// schema.
CostEstimate estimate_cost(const cel::Expression& rule, const NodePair& self,
                           const SizeLimits& limits);

}  // namespace crdsmith::compat
