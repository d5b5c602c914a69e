#include "compat/cost/cost_limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "compat/cost/cost_estimate.hpp"
#include "compat/diff/messages.hpp"
#include "compat/witness/witness_builder.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;
using Estimate = std::function<CostEstimate(const SizeLimits&)>;

constexpr SizeLimits kRequestLimits{sampling::kMaxSize, sampling::kMaxSize};
// By default, etcd rejects larger objects.
constexpr double kMaxWitnessBytes = 1'400'000;
constexpr int kMaxWitnessCount = 4;

// Returns whether `first` and `second` differ only in the names of their variables.
bool is_equivalent(const cel::Expression& first, const cel::Expression& second) {
  using Form = cel::Expression::Form;
  const auto get_shape = [](const cel::Expression& it) {
    return std::tuple(it.form, it.macro, it.slot, it.is_optional, it.variables.size(),
                      it.form == Form::Variable ? std::string_view() : it.name);
  };
  if (get_shape(first) != get_shape(second)) return false;
  if (first.form == Form::Constant) {
    const cel::Datum is_equal = cel::evaluate_equality(first.constant, second.constant);
    return is_equal.get_kind() == cel::Kind::Bool && is_equal.get_bool();
  }
  return std::ranges::equal(first.operands, second.operands, is_equivalent);
}

// Returns whether `rule` costs no more than a CEL validation rule that the old schema evaluated on
// the same value.
bool is_covered_by_old_rule(const cel::Expression& rule, const NodePair& nodes,
                            SchemaPair& schemas) {
  if (nodes.old_node == nodes.new_node) return false;
  const cel::Arena arena;
  return std::ranges::any_of(
      schemas.get_compiled_rules(*nodes.old_node), [&](const auto& old_rule) {
        return old_rule.rule && is_equivalent(old_rule.rule->get_expression(), rule) &&
               estimate_cost(rule, nodes, kRequestLimits).cost <=
                   estimate_cost(rule, {nodes.old_node, nodes.old_node}, kRequestLimits).cost;
      });
}

// An upper bound on the cost of all CEL validation rules at and below one value.
struct TotalCost {
  double bounded = 0;  // The cost if every value of unlimited size is empty.
  // The additional cost of values of unbounded size. Siblings share the byte limit of one request,
  // and the cost is convex in the byte count, so the maximum over siblings is an upper bound.
  double unbounded = 0;
  // An independent upper bound: every value has its maximum size, and no evaluation exceeds the
  // cost limit for one CEL validation rule. An evaluation that exceeds that limit is a separate
  // finding, or its object was never valid.
  double clamped = 0;
};

class TotalEstimator {
 public:
  TotalEstimator(SchemaPair& schemas, const SizeLimits& limits)
      : schemas_(schemas), limits_(limits) {}

  CostEstimate estimate_total() && {
    const TotalCost total = estimate_subtree_cost({&schemas_.old_root, &schemas_.new_root});
    return {std::min(total.bounded + total.unbounded, total.clamped), std::move(sized_nodes_)};
  }

 private:
  TotalCost estimate_subtree_cost(const NodePair& nodes) {
    if (nodes.old_node == nullptr || nodes.new_node == nullptr ||
        nodes.new_node == &Schema::get_untyped_schema())
      return {};
    const SizeLimits empty{0, limits_.max_size};
    TotalCost total;
    for (const std::string& key : std::views::keys(nodes.new_node->properties)) {
      const TotalCost member = estimate_subtree_cost(nodes.get_member(key));
      total = {total.bounded + member.bounded, std::max(total.unbounded, member.unbounded),
               total.clamped + member.clamped};
    }
    if (nodes.new_node->items || nodes.new_node->has_value_schema) {
      const TotalCost element = estimate_subtree_cost(nodes.get_element());
      if (element.bounded > 0) sized_nodes_.insert(nodes.old_node);
      const double bounded_count = empty.get_max_size(*nodes.old_node);
      const double unbounded_count = limits_.get_max_size(*nodes.old_node) - bounded_count;
      total.bounded += bounded_count * element.bounded;
      total.clamped += (bounded_count + unbounded_count) * element.clamped;
      total.unbounded =
          std::max(total.unbounded, unbounded_count * element.bounded + element.unbounded);
    }
    for (const validation::CompiledRule& rule : schemas_.get_compiled_rules(*nodes.new_node)) {
      if (!rule.rule) continue;
      CostEstimate largest = estimate_cost(rule.rule->get_expression(), nodes, limits_);
      const double bounded = estimate_cost(rule.rule->get_expression(), nodes, empty).cost;
      total.clamped += std::min<double>(largest.cost, cel::kCallCostLimit);
      total.bounded += std::min<double>(bounded, cel::kCallCostLimit);
      total.unbounded += std::max(0.0, largest.cost - bounded);
      sized_nodes_.merge(largest.sized_nodes);
    }
    return total;
  }

  SchemaPair& schemas_;
  SizeLimits limits_;
  std::set<const Schema*> sized_nodes_;
};

bool has_rules(const Schema& node) {
  return contains_node(node,
                       [](const Schema& inner) { return !inner.x_validations.items().empty(); });
}

// Records in `sizes` the maximum size of each of `sized_nodes` at or below `node`, and zero for
// their other ancestors. Returns the approximate byte size of a value with those sizes, or zero if
// the subtree contains none of `sized_nodes`.
double assign_sizes(const Schema& node, const std::set<const Schema*>& sized_nodes,
                    const SizeLimits& limits, std::map<const Schema*, std::int64_t>& sizes) {
  constexpr double kMinElementBytes = 3;
  double member_bytes = 0;
  for (const auto& [key, property] : node.properties) {
    const double bytes = assign_sizes(property, sized_nodes, limits, sizes);
    if (bytes > 0) member_bytes += bytes + static_cast<double>(key.size());
  }
  const Schema* element = node.items ? node.items.get() : node.additional_properties.get();
  const double element_bytes =
      element != nullptr ? assign_sizes(*element, sized_nodes, limits, sizes) : 0;
  const bool is_text = node.type == Schema::Type::String && !node.enum_values.is_list();
  const bool is_sized = sized_nodes.contains(&node) && (is_text || element != nullptr);
  if (!is_sized && member_bytes + element_bytes == 0) return 0;
  const double size = is_sized ? limits.get_max_size(node) : element_bytes > 0 ? 1 : 0;
  sizes[&node] = static_cast<std::int64_t>(size);
  return 1 + member_bytes + size * (is_text ? 1 : kMinElementBytes + element_bytes);
}

// Returns a valid object with the sizes of `obligation` that exceeds a cost limit, or null.
Value find_large_witness(const Obligation& obligation, SchemaPair& schemas,
                         const DifferentialValidator& validator) {
  Query query(schemas, obligation, {.purpose = Model::Purpose::Search});
  if (query.solve() != Solver::Outcome::Satisfiable) return {};
  for (const bool are_distinct : {false, true}) {
    Value object = build_witness(query.get_object(), are_distinct);
    validator.set_object_identity(object);
    if (validator.violates_obligation(obligation, object) &&
        (validator.classify_outcome(object) == FindingClass::Rejects ||
         validator.classify_outcome(object, &object) == FindingClass::Rejects))
      return object;
  }
  return {};
}

// Doubles the sizes that the cost depends on until an object exceeds `cost_limit`.
Finding find_cost_limit_violation(Obligation obligation, const Estimate& estimate,
                                  double cost_limit, SchemaPair& schemas,
                                  const DifferentialValidator& validator) {
  constexpr std::int64_t kFirstSize = 80;
  obligation.kind = Obligation::Kind::IsWithinCostLimit;
  obligation.on_update = false;
  Finding finding{.path = obligation.path, .kind = FindingClass::Unknown};
  int witness_count = 0;
  for (std::int64_t size = kFirstSize;
       size < sampling::kMaxSize && witness_count < kMaxWitnessCount; size *= 2) {
    const SizeLimits limits{sampling::kMaxSize, static_cast<double>(size)};
    const CostEstimate cost = estimate(limits);
    if (cost.cost <= cost_limit) continue;
    const auto previous_sizes = std::exchange(obligation.sizes, {});
    if (assign_sizes(*obligation.old_node, cost.sized_nodes, limits, obligation.sizes) >
            kMaxWitnessBytes ||
        obligation.sizes == previous_sizes)
      break;
    ++witness_count;
    finding.witness = find_large_witness(obligation, schemas, validator);
    if (finding.witness.is_null()) continue;
    finding.kind = FindingClass::Rejects;
    if (!validator.classify_outcome(finding.witness)) finding.previous = finding.witness;
    break;
  }
  finding.message =
      fmt::format("{} {} the run-time cost limit of {} for large objects", obligation.message,
                  finding.kind == FindingClass::Rejects ? "can exceed" : "may exceed", cost_limit);
  finding.affects = [validator, obligation](const Value& object) {
    return validator.violates_obligation(obligation, object);
  };
  return finding;
}

}  // namespace

std::vector<Finding> check_cost_limits(std::span<const Obligation* const> proven_obligations,
                                       const SchemaDiff& diff, SchemaPair& schemas,
                                       const DifferentialValidator& validator) {
  std::vector<Finding> findings;
  // The CEL validation rules of a new field are evaluated for old objects if the field has a
  // default.
  bool adds_cost = std::ranges::any_of(diff.new_fields, [](const auto& field) {
    return !field.second->default_value.is_null() && has_rules(*field.second);
  });
  for (const Obligation* proven : proven_obligations) {
    // A CEL validation rule with optionalOldSelf has a second obligation, for updates.
    if (!proven->rule.rule || proven->on_update != proven->rule.uses_old_self) continue;
    const cel::Expression& rule = proven->rule.rule->get_expression();
    const NodePair nodes{proven->old_node, proven->new_node};
    if (is_covered_by_old_rule(rule, nodes, schemas)) continue;
    adds_cost = true;
    const Estimate estimate = [&](const SizeLimits& limits) {
      return estimate_cost(rule, nodes, limits);
    };
    if (estimate(kRequestLimits).cost <= cel::kCallCostLimit) continue;
    Obligation obligation = *proven;
    obligation.message = "the rule " + format_rule(proven->rule_entry);
    findings.push_back(
        find_cost_limit_violation(obligation, estimate, cel::kCallCostLimit, schemas, validator));
  }
  const Estimate estimate_total = [&](const SizeLimits& limits) {
    return TotalEstimator(schemas, limits).estimate_total();
  };
  if (adds_cost && findings.empty() &&
      estimate_total(kRequestLimits).cost > cel::kObjectCostLimit) {
    findings.push_back(find_cost_limit_violation({.old_node = &schemas.old_root,
                                                  .new_node = &schemas.new_root,
                                                  .message = "the old and new rules together"},
                                                 estimate_total, cel::kObjectCostLimit, schemas,
                                                 validator));
  }
  return findings;
}

}  // namespace crdsmith::compat
