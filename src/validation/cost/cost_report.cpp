#include "validation/cost/cost_report.hpp"

#include <algorithm>

#include "k8s/object_meta.hpp"
#include "validation/cost/node_index.hpp"
#include "validation/crd/decode.hpp"

namespace crdsmith::validation::cost {
namespace {

using cel::cost::SchemaSizes;
using schema::Schema;

// Returns the unbounded nodes that affect the cost of `expression`, either with the other nodes
// unbounded or with them bounded: the cost of `a == b` depends on the smaller operand size, and
// that of `c ? a : b` on the larger.
std::vector<const Schema*> find_cost_drivers(ExpressionCost expression, const NodeIndex& index,
                                             SchemaSizes& sizes) {
  // Testing a node requires two cost estimates.
  constexpr std::size_t kMaxTestedNodeCount = 200;
  std::vector<const Schema*> nodes = index.get_boundable_nodes(expression);
  std::erase_if(nodes, [&](const Schema* node) { return sizes.get_bound(*node).has_value(); });
  if (nodes.size() > kMaxTestedNodeCount) return nodes;
  const auto estimate_with_bounds = [&](const auto& is_bounded) {
    for (const Schema* node : nodes)
      sizes.override_bound(*node, is_bounded(node) ? std::optional(1) : std::nullopt);
    expression.update_estimate(sizes);
    return expression.get_total();
  };
  const std::uint64_t unbounded_cost = expression.get_total();
  const std::uint64_t bounded_cost = estimate_with_bounds([](const Schema*) { return true; });
  std::vector<const Schema*> drivers;
  for (const Schema* node : nodes) {
    if (estimate_with_bounds([&](const Schema* it) { return it != node; }) > bounded_cost ||
        estimate_with_bounds([&](const Schema* it) { return it == node; }) < unbounded_cost)
      drivers.push_back(node);
  }
  for (const Schema* node : nodes) sizes.override_bound(*node, std::nullopt);
  return drivers;
}

ExpressionReport build_expression_report(const ExpressionCost& expression, const NodeIndex& index,
                                         SchemaSizes& sizes) {
  const crd::FieldContext entry = index.get_validation_rule_context(expression);
  const Value& source = entry[expression.get_key()];
  ExpressionReport report{.field = entry.get_field_path(expression.get_key()),
                          .position = source.position(),
                          .path = index.get_node(*expression.node).object_path,
                          .source = source.text(),
                          .is_message = expression.is_message,
                          .evaluation_cost = expression.evaluation.cost,
                          .cardinality = expression.cardinality,
                          .cost = expression.get_total(),
                          .unsized_value = expression.evaluation.unsized_value};
  for (const Schema* driver : find_cost_drivers(expression, index, sizes)) {
    const IndexedNode& node = index.get_node(*driver);
    report.unbounded_fields.push_back({node.object_path, std::string(node.bound_keyword)});
  }
  return report;
}

SchemaReport build_schema_report(const crd::FieldContext& root) {
  const Schema schema = Schema::compile_root(root.get_value());
  CompiledSchemaCache cache({root.get_kubernetes_version()});
  SchemaSizes sizes(root.get_kubernetes_version());
  const std::vector<ExpressionCost> expressions = estimate_schema_costs(
      cache.get_compiled_schema(schema), sizes, [](const CompiledSchema&) { return true; });
  if (expressions.empty()) return {};
  const NodeIndex index(root, schema, sizes);
  SchemaReport report{.cost = sum_costs(expressions)};
  report.expressions.reserve(expressions.size());
  for (const ExpressionCost& expression : expressions)
    report.expressions.push_back(build_expression_report(expression, index, sizes));
  std::ranges::stable_sort(report.expressions, std::greater(), &ExpressionReport::cost);
  return report;
}

}  // namespace

CostReport build_cost_report(const Value& crd, k8s::KubernetesVersion kubernetes_version) {
  CostReport report{k8s::get_name(crd), kubernetes_version};
  FieldErrorList errors;
  const Value decoded = crd::decode_crd(crd, errors);
  const crd::FieldContext spec(decoded["spec"], "spec", errors, kubernetes_version);
  std::vector<const Value*> distinct_schemas;
  for (const crd::FieldContext& version : spec.get_items("versions")) {
    const crd::FieldContext root = version.get_child("schema").get_child("openAPIV3Schema");
    const auto is_equal = [&](const Value* schema) { return *schema == root.get_value(); };
    const auto index = static_cast<std::size_t>(std::ranges::find_if(distinct_schemas, is_equal) -
                                                distinct_schemas.begin());
    if (index == distinct_schemas.size()) {
      distinct_schemas.push_back(&root.get_value());
      report.schemas.push_back(build_schema_report(root));
    }
    report.schemas[index].versions.push_back(version.get_text("name"));
  }
  std::erase_if(report.schemas, [](const SchemaReport& it) { return it.expressions.empty(); });
  return report;
}

}  // namespace crdsmith::validation::cost
