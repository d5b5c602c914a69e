#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "cel/cost/estimator.hpp"
#include "validation/object/compiled_schema.hpp"

// The API server's static estimate of the cost of the CEL validation rules in one schema.
namespace crdsmith::validation::cost {

inline constexpr std::uint64_t kExpressionCostLimit = 10'000'000;
inline constexpr std::uint64_t kSchemaCostLimit = 100'000'000;

// The cost estimate for a CEL validation rule or a messageExpression.
struct ExpressionCost {
  // Sets `evaluation` and `cardinality` for the current bounds of `sizes`.
  void update_estimate(cel::cost::SchemaSizes& sizes);
  // Returns the cost that the API server compares with the limits.
  std::uint64_t get_total() const;
  // Returns "rule" or "messageExpression".
  const char* get_key() const { return is_message ? "messageExpression" : "rule"; }
  // Returns the nodes whose bounds can affect the total, without duplicates.
  std::vector<const schema::Schema*> get_dependencies() const;

  const schema::Schema* node = nullptr;
  std::size_t rule_index = 0;
  bool is_message = false;
  const cel::Program* program = nullptr;
  const schema::Schema* self = nullptr;  // Differs from `node` in the metadata of a resource.
  // The lists and maps above `node`. Empty for a messageExpression, which is counted once.
  std::vector<const schema::Schema*> containers;

  cel::cost::Estimate evaluation;
  std::uint64_t cardinality = 1;  // The maximum number of evaluations for one object.
};

// Returns the estimates for the valid expressions of the nodes that `is_selected` accepts. They
// point into `root` and `sizes`.
std::vector<ExpressionCost> estimate_schema_costs(
    const CompiledSchema& root, cel::cost::SchemaSizes& sizes,
    const std::function<bool(const CompiledSchema&)>& is_selected);

std::uint64_t sum_costs(std::span<const ExpressionCost> expressions);

}  // namespace crdsmith::validation::cost
