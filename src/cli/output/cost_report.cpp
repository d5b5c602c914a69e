#include "cli/output/cost_report.hpp"

#include <fmt/format.h>

#include <utility>

#include "cli/output/escaping.hpp"
#include "validation/cost/schema_cost.hpp"

namespace crdsmith::cli {
namespace {

using validation::cost::ExpressionReport;
using validation::cost::kExpressionCostLimit;
using validation::cost::kSchemaCostLimit;
using validation::cost::SchemaReport;
using validation::cost::UnboundedField;

double get_budget_share(std::uint64_t cost, std::uint64_t limit) {
  return static_cast<double>(cost) / static_cast<double>(limit);
}

std::string format_budget_share(std::uint64_t cost, std::uint64_t limit) {
  const double share = get_budget_share(cost, limit);
  if (share > 100) return ">100x";
  if (cost > 0 && share < 0.001) return "<0.1%";
  // A cost that exceeds `limit` is not rounded down to 100%.
  if (cost > limit && share < 1.001) return ">100%";
  return fmt::format("{:.1f}%", 100 * share);
}

// Returns "10,407,802", or "1.8e+19" if the digits do not fit the column.
std::string format_estimated_cost(std::uint64_t cost) {
  if (cost >= 1'000'000'000'000) return fmt::format("{:.1e}", static_cast<double>(cost));
  return fmt::format("{}", fmt::group_digits(cost));
}

// Returns `source` on one line, truncated to `kMaxLength`.
std::string abbreviate_expression(const std::string& source) {
  constexpr std::size_t kMaxLength = 100;
  const std::string line =
      join_strings(split_nonempty_parts(replace_all(source, "\n", " "), ' '), " ");
  const std::string prefix = fmt::format("{:.{}}", line, kMaxLength);
  return prefix.size() < line.size() ? prefix + "..." : line;
}

std::string format_cost_row(std::string_view cost, std::string_view expression_share,
                            std::string_view schema_share, std::string_view description) {
  return fmt::format("{:>15}  {:>8}  {:>9}  {}\n", cost, expression_share, schema_share,
                     escape_text(description));
}

std::string format_expression_rows(const ExpressionReport& expression) {
  std::string text =
      format_cost_row(format_estimated_cost(expression.cost),
                      format_budget_share(expression.cost, kExpressionCostLimit),
                      format_budget_share(expression.cost, kSchemaCostLimit),
                      fmt::format("{}{}: {}", expression.path.empty() ? "(root)" : expression.path,
                                  expression.is_message ? " (messageExpression)" : "",
                                  abbreviate_expression(expression.source)));
  const auto add_detail = [&](const std::string& detail) {
    text += format_cost_row("", "", "", "  " + detail);
  };
  if (expression.cardinality != 1) {
    add_detail(fmt::format("{} for each of {} values",
                           format_estimated_cost(expression.evaluation_cost),
                           format_estimated_cost(expression.cardinality)));
  }
  for (const UnboundedField& field : expression.unbounded_fields)
    add_detail(
        fmt::format("no {} on {}", field.keyword, field.path.empty() ? "(root)" : field.path));
  if (!expression.unsized_value.empty()) add_detail("no size for " + expression.unsized_value);
  return text;
}

// A `cost` that exceeds the range of int64 is serialized as a floating-point number.
Value serialize_cost(std::uint64_t cost) {
  return std::in_range<std::int64_t>(cost) ? Value(cost) : Value(static_cast<double>(cost));
}

Value serialize_expression_report(const ExpressionReport& expression) {
  Value fields = Value::list();
  for (const UnboundedField& field : expression.unbounded_fields)
    fields.append(Value::map({{"path", field.path}, {"keyword", field.keyword}}));
  Value result = Value::map(
      {{"field", expression.field},
       {"line", expression.position.line},
       {"column", expression.position.column},
       {"path", expression.path},
       {"type", expression.is_message ? "messageExpression" : "rule"},
       {"expression", expression.source},
       {"evaluationCost", serialize_cost(expression.evaluation_cost)},
       {"cardinality", serialize_cost(expression.cardinality)},
       {"cost", serialize_cost(expression.cost)},
       {"expressionBudgetShare", get_budget_share(expression.cost, kExpressionCostLimit)},
       {"schemaBudgetShare", get_budget_share(expression.cost, kSchemaCostLimit)},
       {"unboundedFields", std::move(fields)}});
  if (!expression.unsized_value.empty()) result.ensure("unsizedValue") = expression.unsized_value;
  return result;
}

}  // namespace

std::string format_cost_report(const std::string& file,
                               const validation::cost::CostReport& report) {
  std::string text;
  for (const SchemaReport& schema : report.schemas) {
    text += escape_text(fmt::format("{}: {} {}, on Kubernetes {}", file, report.crd_name,
                                    join_strings(schema.versions),
                                    report.kubernetes_version.to_string()));
    text += "\n" + format_cost_row("COST", "OF RULE", "OF SCHEMA", "EXPRESSION");
    for (const ExpressionReport& expression : schema.expressions)
      text += format_expression_rows(expression);
    text += format_cost_row(format_estimated_cost(schema.cost), "",
                            format_budget_share(schema.cost, kSchemaCostLimit), "total");
    text += "\n";
  }
  return text;
}

Value serialize_cost_report(const std::string& file, const validation::cost::CostReport& report) {
  Value schemas = Value::list();
  for (const SchemaReport& schema : report.schemas) {
    Value expressions = Value::list();
    for (const ExpressionReport& expression : schema.expressions)
      expressions.append(serialize_expression_report(expression));
    schemas.append(
        Value::map({{"versions", Value::list_of(schema.versions)},
                    {"cost", serialize_cost(schema.cost)},
                    {"schemaBudgetShare", get_budget_share(schema.cost, kSchemaCostLimit)},
                    {"expressions", std::move(expressions)}}));
  }
  return Value::map({{"file", file},
                     {"name", report.crd_name},
                     {"kubernetesVersion", report.kubernetes_version.to_string()},
                     {"schemas", std::move(schemas)}});
}

}  // namespace crdsmith::cli
