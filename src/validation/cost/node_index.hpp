#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "validation/cost/schema_cost.hpp"
#include "validation/crd/field_context.hpp"

namespace crdsmith::validation::cost {

struct IndexedNode {
  crd::FieldContext context;
  std::string object_path;  // Such as "spec.hosts[*]"; empty for the root.
  // The keyword that would reduce the size of the node's values, or empty if there is none.
  std::string_view bound_keyword;
  // The smallest bound that is consistent with the node's minimum size, enum and defaults.
  std::uint64_t min_bound = 0;
};

// The locations of the nodes of a schema. It does not contain the implied fields of a resource.
class NodeIndex {
 public:
  // `schema` was compiled from the value of `root`.
  NodeIndex(const crd::FieldContext& root, const schema::Schema& schema,
            const cel::cost::SchemaSizes& sizes);

  const IndexedNode& get_node(const schema::Schema& node) const { return nodes_.at(&node); }
  // Returns the item of x-kubernetes-validations that contains `expression`.
  crd::FieldContext get_validation_rule_context(const ExpressionCost& expression) const;
  // Returns the dependencies of `expression` that have a `bound_keyword`.
  std::vector<const schema::Schema*> get_boundable_nodes(const ExpressionCost& expression) const;

 private:
  std::map<const schema::Schema*, IndexedNode> nodes_;
};

}  // namespace crdsmith::validation::cost
