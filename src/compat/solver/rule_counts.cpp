#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "compat/solver/rule_encoder.hpp"

// The members of RuleEncoder for integer arithmetic and element counts.
namespace crdsmith::compat {
namespace {

using cel::Kind;
using schema::Schema;
using Form = cel::Expression::Form;

constexpr double kMaxExactInteger = 0x1p53;

// Returns the range that the old schema allows for an integer or a size.
Interval get_interval(const GuardedValue& alternative) {
  constexpr Interval kAny = {-kMaxExactInteger, kMaxExactInteger};
  if (alternative.symbol == nullptr)
    return alternative.constant.is_number()
               ? Interval(alternative.constant.real(), alternative.constant.real())
               : kAny;
  if (alternative.symbol->is_derived && !alternative.is_size)
    return alternative.symbol->interval.value_or(kAny);
  const Schema& schema = *alternative.symbol->old_schema;
  if (alternative.is_size) {
    const auto& maximum = schema.type == Schema::Type::List     ? schema.item_count.max
                          : schema.type == Schema::Type::String ? schema.length.max
                                                                : std::nullopt;
    return {0, maximum ? static_cast<double>(*maximum) : kMaxExactInteger / 4};
  }
  if (!schema.is_integer || schema.nullable || !schema.minimum || !schema.maximum) return kAny;
  return {std::floor(schema.minimum->limit), std::ceil(schema.maximum->limit)};
}

Interval get_interval(const Term& term) {
  Interval all = term.empty() ? Interval() : get_interval(term.front());
  for (const GuardedValue& alternative : term)
    all = {std::min(all.first, get_interval(alternative).first),
           std::max(all.second, get_interval(alternative).second)};
  return all;
}

bool has_optional_entries(const cel::Expression& node) {
  return std::ranges::any_of(node.operands, &cel::Expression::is_optional_entry);
}

}  // namespace

Term RuleEncoder::encode_arithmetic(const Expression& node) {
  if (node.type.kind != Kind::Int) return make_derived_term(node);
  const Term left = encode_value(node.operands.front());
  const Term right = encode_value(node.operands.back());
  const auto apply = [&](double a, double b) {
    return node.name == "_+_" ? a + b : node.name == "_-_" ? a - b : a * b;
  };
  const auto [minimum, maximum] = get_interval(left);
  const auto [right_minimum, right_maximum] = get_interval(right);
  const Interval interval =
      std::minmax({apply(minimum, right_minimum), apply(minimum, right_maximum),
                   apply(maximum, right_minimum), apply(maximum, right_maximum)});
  if (std::max({-minimum, maximum, -right_minimum, right_maximum, -interval.first,
                interval.second}) >= kMaxExactInteger)
    return make_derived_term(node);
  const auto is_constant = [](const GuardedValue& alternative) {
    return alternative.symbol == nullptr;
  };
  constexpr std::size_t kMaxPairs = 64;
  if (!std::ranges::all_of(left, is_constant) || !std::ranges::all_of(right, is_constant) ||
      left.size() * right.size() > kMaxPairs) {
    // The operation cannot overflow, so it has a value whenever its operands do.
    mark_operands_varied(node);
    SymbolicValue& symbol = encoder_.get_model().get_derived_symbol(
        format_canonical_expression(node), get_schema_for_type(node.type));
    symbol.interval = interval;
    const GuardedValue result = encoder_.make_value(symbol);
    encoder_.get_model().add_constraint(result.guard &
                                        !encoder_.is_less(result, {.constant = interval.first}) &
                                        !encoder_.is_less({.constant = interval.second}, result));
    return {result.add_guard_condition(TermEncoder::is_defined_term(left) &
                                       TermEncoder::is_defined_term(right))};
  }
  // CEL validation rules count the fields that are set by adding conditional constants.
  std::map<std::int64_t, std::vector<Formula>> alternatives;
  for (const GuardedValue& a : left) {
    for (const GuardedValue& b : right)
      alternatives[std::llround(apply(a.constant.real(), b.constant.real()))].push_back(a.guard &
                                                                                        b.guard);
  }
  Term results;
  for (const auto& [result, conditions] : alternatives)
    results.push_back({.guard = Formula::make_disjunction(conditions), .constant = result});
  return results;
}

// Returns a name for the predicate of `loop`. Predicates with equal formulas have the same name.
std::string RuleEncoder::get_predicate_name(const Expression& loop, const Term& range) {
  const auto stored = std::ranges::find_if(
      range, [](const GuardedValue& alternative) { return alternative.symbol != nullptr; });
  if (stored == range.end() || range.size() > 1 || loop.variables.size() > 1 ||
      loop.operands.front().type.kind != Kind::List || !encoder_.get_model().is_proof())
    return format_canonical_expression(loop.operands[1]);
  // A nested loop over the same list requires a separate item.
  const Term item = {encoder_.make_value(encoder_.get_model().get_indexed_item(
      *stored->symbol, -1 - static_cast<std::int64_t>(loop.slot)))};
  return fmt::format("{}/{}", encode_loop_body(loop, {}, item, false, true).get_hash(),
                     encode_loop_body(loop, {}, item, false, false).get_hash());
}

// Returns the number of elements that satisfy the predicate of `loop`.
Term RuleEncoder::encode_count(const Expression& loop) {
  const Expression& range = loop.operands.front();
  std::vector<Formula> element_results;
  Formula is_known = true;
  Formula is_defined = true;
  const auto add = [&](const Formula& when, const GuardedValue& key, const Term& value) {
    element_results.push_back(when & encode_loop_body(loop, key, value, is_map_loop(loop), true));
    is_defined =
        is_defined & when.implies(TermEncoder::is_defined_term(value) &
                                  (element_results.back() |
                                   encode_loop_body(loop, key, value, is_map_loop(loop), false)));
  };
  Term counts;
  if (range.form == Form::List && !has_optional_entries(range)) {
    for (const Expression& item : range.operands)
      add(true, {.constant = element_results.size()}, encode_value(item));
  } else {
    const Term container = encode_value(range);
    const Formula none = encode_for_each_element(loop, false, true);
    is_known = false;
    if (!encoder_.get_model().is_proof() && container.size() == 1) {
      for (const auto& [key, value] : encoder_.get_elements(container.front()))
        add(value.guard, key, {value});
      is_known = container.front().guard &
                 encoder_.has_size_at_most(container.front(), std::ssize(element_results));
    }
    mark_operands_varied(loop);
    const std::string name = fmt::format("count({},{})", format_canonical_expression(range),
                                         get_predicate_name(loop, container));
    counts = make_derived_term(name, {Kind::Int},
                               TermEncoder::is_defined_term(container) & (!none) & !is_known);
    if (!counts.empty())
      encoder_.get_model().add_constraint(
          counts.front().guard.implies(encoder_.is_less({.constant = 0}, counts.front())));
    if (encoder_.get_model().is_proof() && !counts.empty() && container.size() == 1) {
      // The representative items are a subset of the list's items.
      std::vector<Formula> sampled_results;
      for (const auto& [key, value] : encoder_.get_elements(container.front())) {
        sampled_results.push_back(value.guard &
                                  encode_loop_body(loop, key, {value}, is_map_loop(loop), true));
      }
      const Formula is_one =
          counts.front().guard & encoder_.is_less(counts.front(), {.constant = 2});
      encoder_.get_model().add_constraint(
          is_one.implies(Formula::make_cardinality_constraint(1, sampled_results)));
    }
    counts.push_back({.guard = none & !is_known, .constant = 0});
  }
  for (std::int64_t number = 0; number <= std::ssize(element_results); ++number) {
    counts.push_back({.guard = is_known & is_defined &
                               Formula::make_cardinality_constraint(number, element_results) &
                               !Formula::make_cardinality_constraint(number - 1, element_results),
                      .constant = number});
  }
  return counts;
}

}  // namespace crdsmith::compat
