#include "validation/cost/schema_cost.hpp"

#include <set>

#include "cel/check/fields.hpp"
#include "cel/cost/size.hpp"

namespace crdsmith::validation::cost {
namespace {

using cel::cost::SchemaSizes;
using schema::Schema;

struct ExpressionCollector {
  // `self` is the schema that determines the size estimates for the values of `compiled`. At and
  // below a node that has CEL validation rules, the API server derives `self` from the parent's CEL
  // type, which includes the implicit metadata fields.
  void visit_node(const CompiledSchema& compiled, const Schema& self, bool is_under_rules) {
    if (!compiled.has_rules) return;
    const Schema& node = *compiled.node;
    const bool has_own_rules = !node.x_validations.items().empty();
    if (has_own_rules && is_selected(compiled)) add_expressions(compiled, self);
    is_under_rules |= has_own_rules;

    const bool is_container =
        node.type == Schema::Type::List ||
        (node.type == Schema::Type::Map && node.additional_properties != nullptr);
    if (is_container) containers.push_back(&node);
    for (const auto& [key, child] : compiled.properties) {
      if (!child->has_rules) continue;
      const Schema* field = is_under_rules ? sizes.find_field(self, key) : nullptr;
      visit_node(*child, field != nullptr ? *field : *child->node, is_under_rules);
    }
    for (const CompiledSchema* child : {compiled.additional_properties, compiled.items}) {
      if (child != nullptr) visit_node(*child, *child->node, is_under_rules);
    }
    if (is_container) containers.pop_back();
  }

  void add_expressions(const CompiledSchema& compiled, const Schema& self) {
    const auto& rules = compiled.get_rules();
    if (!rules) return;
    for (std::size_t index = 0; const CompiledRule& rule : *rules) {
      if (rule.rule)
        expressions.push_back({compiled.node, index, false, &*rule.rule, &self, containers});
      if (rule.message) expressions.push_back({compiled.node, index, true, &*rule.message, &self});
      ++index;
    }
  }

  SchemaSizes& sizes;
  const std::function<bool(const CompiledSchema&)>& is_selected;
  std::vector<const Schema*> containers;
  std::vector<ExpressionCost> expressions;
};

}  // namespace

void ExpressionCost::update_estimate(SchemaSizes& sizes) {
  evaluation = cel::cost::estimate_program(*program, *self, sizes);
  cardinality = 1;
  for (const Schema* container : containers) {
    const std::optional<std::uint64_t> bound = sizes.get_bound(*container);
    if (!bound) {
      cardinality = sizes.get_max_count_in_request(*self);
      return;
    }
    cardinality = cel::cost::multiply_saturated(cardinality, *bound);
  }
}

std::uint64_t ExpressionCost::get_total() const {
  return cel::cost::multiply_saturated(evaluation.cost, cardinality);
}

std::vector<const Schema*> ExpressionCost::get_dependencies() const {
  std::vector<const Schema*> nodes = containers;
  std::set<const Schema*> seen(std::from_range, containers);
  for (const Schema* sized_node : evaluation.sized_nodes) {
    if (seen.insert(sized_node).second) nodes.push_back(sized_node);
  }
  return nodes;
}

std::vector<ExpressionCost> estimate_schema_costs(
    const CompiledSchema& root, SchemaSizes& sizes,
    const std::function<bool(const CompiledSchema&)>& is_selected) {
  ExpressionCollector collector{sizes, is_selected};
  collector.visit_node(root, *root.node, false);
  for (ExpressionCost& expression : collector.expressions) expression.update_estimate(sizes);
  return std::move(collector.expressions);
}

std::uint64_t sum_costs(std::span<const ExpressionCost> expressions) {
  std::uint64_t sum = 0;
  for (const ExpressionCost& expression : expressions)
    sum = cel::cost::add_saturated(sum, expression.get_total());
  return sum;
}

}  // namespace crdsmith::validation::cost
