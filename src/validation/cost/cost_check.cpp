#include "validation/cost/cost_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "validation/cost/bound_search.hpp"
#include "validation/crd/decode.hpp"

namespace crdsmith::validation::cost {
namespace {

using Code = FieldError::Code;
using crd::FieldContext;

bool exceeds_expression_limit(const ExpressionCost& expression) {
  return expression.get_total() > kExpressionCostLimit;
}

std::string format_budget_error(std::string_view subject, std::uint64_t cost, std::uint64_t limit) {
  const double factor = static_cast<double>(cost) / static_cast<double>(limit);
  return fmt::format(
      "{} exceeds budget by factor of {}x (try simplifying the rule, or adding maxItems, "
      "maxProperties, and maxLength where arrays, maps, and strings are declared)",
      subject,
      factor > 100 ? "more than 100" : fmt::format("{:.{}f}", factor, factor < 1.5 ? 6 : 1));
}

class CostErrorBuilder {
 public:
  CostErrorBuilder(const FieldContext& root, const schema::Schema& schema,
                   std::span<const ExpressionCost> expressions, const cel::cost::SchemaSizes& sizes)
      : root_(root),
        expressions_(expressions),
        index_(root, schema, sizes),
        proposal_(propose_bounds(expressions, index_, sizes.get_version())) {}

  void add_expression_errors() const {
    for (std::size_t it = 0; it < expressions_.size(); ++it) {
      const ExpressionCost& expression = expressions_[it];
      if (!exceeds_expression_limit(expression)) continue;
      FieldError& error =
          add_error(index_.get_validation_rule_context(expression), expression.get_key(),
                    Code::ExpressionCostExceeded,
                    format_budget_error(fmt::format("estimated {} cost", expression.get_key()),
                                        expression.get_total(), kExpressionCostLimit));
      const ExpressionCost& bounded = proposal_.expressions[it];
      if (!exceeds_expression_limit(bounded)) {
        const std::vector<const schema::Schema*> nodes = expression.get_dependencies();
        attach_bounds(error, [&](const auto* node) { return std::ranges::contains(nodes, node); });
      } else if (const std::string& value = bounded.evaluation.unsized_value; !value.empty()) {
        error.hint = fmt::format(
            "no bound makes it fit, because the API server has no size for {}; rewrite the {} "
            "so that its cost does not depend on that size",
            value, expression.get_key());
      } else {
        error.hint =
            fmt::format("no bound makes it fit; simplify or split the {}", expression.get_key());
      }
    }
  }

  void add_schema_errors(std::uint64_t sum) const {
    constexpr std::size_t kMaxContributorCount = 4;
    std::vector<const ExpressionCost*> contributors;
    for (const ExpressionCost& expression : expressions_) {
      if (expression.get_total() >= kSchemaCostLimit / 100) contributors.push_back(&expression);
    }
    std::ranges::stable_sort(contributors, std::greater(), &ExpressionCost::get_total);
    for (const ExpressionCost* expression : contributors | std::views::take(kMaxContributorCount)) {
      add_error(index_.get_validation_rule_context(*expression), expression->get_key(),
                Code::SchemaCostExceeded,
                "contributed to estimated rule cost total exceeding cost limit for entire "
                "OpenAPIv3 schema");
    }
    FieldError& error = add_error(
        root_, "", Code::SchemaCostExceeded,
        format_budget_error(
            "x-kubernetes-validations estimated rule cost total for entire OpenAPIv3 schema", sum,
            kSchemaCostLimit));
    if (sum_costs(proposal_.expressions) <= kSchemaCostLimit) {
      attach_bounds(error, [](const auto*) { return true; });
    } else if (std::ranges::any_of(proposal_.expressions, exceeds_expression_limit)) {
      error.hint =
          "no bound makes the total fit; first rewrite the expressions that no bound fixes";
    } else {
      error.hint = "no bound makes the total fit; simplify or remove rules";
    }
  }

 private:
  static FieldError& add_error(const FieldContext& context, std::string_view key, Code code,
                               std::string_view detail) {
    context.add_forbidden_error(key, detail);
    context.set_last_error_code(code);
    return context.get_errors().back();
  }

  void attach_bounds(FieldError& error,
                     const std::function<bool(const schema::Schema*)>& is_relevant) const {
    std::vector<std::string> descriptions;
    for (const auto& [schema, bound] : proposal_.bounds) {
      if (!is_relevant(schema)) continue;
      const IndexedNode& node = index_.get_node(*schema);
      error.proposed_bounds.push_back({node.context.get_field_path(),
                                       std::string(node.bound_keyword),
                                       static_cast<std::int64_t>(bound)});
      descriptions.push_back(fmt::format("{}: {} on {}", node.bound_keyword, bound,
                                         node.object_path.empty() ? "the root" : node.object_path));
    }
    error.hint = "it fits with " + join_strings(descriptions);
  }

  const FieldContext& root_;
  std::span<const ExpressionCost> expressions_;
  NodeIndex index_;
  BoundProposal proposal_;
};

const Value* find_version_schema(const Value& crd, const Value& name) {
  for (const Value& version : crd["spec"]["versions"].items()) {
    if (version["name"] == name) return &version["schema"];
  }
  return nullptr;
}

}  // namespace

void check_schema_cost(const FieldContext& root, const CompiledSchema& compiled,
                       const std::set<const CompiledSchema*>& rule_nodes) {
  cel::cost::SchemaSizes sizes(root.get_kubernetes_version());
  const std::vector<ExpressionCost> expressions = estimate_schema_costs(
      compiled, sizes, [&](const CompiledSchema& node) { return rule_nodes.contains(&node); });
  const std::uint64_t sum = sum_costs(expressions);
  if (sum <= kSchemaCostLimit && std::ranges::none_of(expressions, exceeds_expression_limit))
    return;
  const CostErrorBuilder builder(root, *compiled.node, expressions, sizes);
  builder.add_expression_errors();
  if (sum > kSchemaCostLimit) builder.add_schema_errors(sum);
}

void remove_waived_errors(FieldErrorList& errors, const Value& crd, const Value& old_crd) {
  if (!std::ranges::contains(errors, Code::ExpressionCostExceeded, &FieldError::code)) return;
  FieldErrorList decoding_errors;
  const Value decoded = crd::decode_crd(crd, decoding_errors);
  const Value old_decoded = crd::decode_crd(old_crd, decoding_errors);
  for (std::size_t index = 0; const Value& version : decoded["spec"]["versions"].items()) {
    // If all versions have the same schema, the result for the first version applies to all
    // versions.
    const std::string shared_prefix = index == 0 ? "spec.validation." : "";
    const std::string prefix = fmt::format("spec.versions[{}].", index++);
    const Value* old_schema = find_version_schema(old_decoded, version["name"]);
    if (old_schema == nullptr || *old_schema != version["schema"]) continue;
    std::erase_if(errors, [&](const FieldError& error) {
      return error.code == Code::ExpressionCostExceeded &&
             (error.field.starts_with(prefix) ||
              (!shared_prefix.empty() && error.field.starts_with(shared_prefix)));
    });
  }
}

}  // namespace crdsmith::validation::cost
