#include "compat/solver/query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "compat/solver/keyword_encoder.hpp"
#include "compat/solver/rule_encoder.hpp"
#include "compat/witness/differential_validator.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;

constexpr std::size_t kMaxSymbolCount = 2000;
constexpr std::int64_t kMaxNameLength = 253;
constexpr const char* kSubdomain =
    R"(^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$)";

// Adds values for which the functions of CEL's libraries return different results.
void add_common_hints(BoundaryValues& hints) {
  hints.constants.insert(hints.constants.end(), {"b",
                                                 "A",
                                                 "0",
                                                 "2",
                                                 "-1",
                                                 " a b",
                                                 "a.b.c",
                                                 "a/b/c",
                                                 "a,b,c",
                                                 "-",
                                                 "0s",
                                                 "1s",
                                                 "100h",
                                                 "1m",
                                                 "100Ti",
                                                 "1.2.3",
                                                 "10.0.0.1",
                                                 "::1",
                                                 "10.0.0.1/8",
                                                 "::1/128",
                                                 "http://a.example/b",
                                                 "1999-12-31T00:00:00Z",
                                                 "2999-12-31T00:00:00Z",
                                                 "1999-12-31",
                                                 10,
                                                 1000,
                                                 std::numeric_limits<std::int64_t>::max()});
  hints.sizes.insert(2);
}

}  // namespace

const std::vector<validation::CompiledRule>& SchemaPair::get_compiled_rules(const Schema& node) {
  const auto [entry, is_new] = rules_.try_emplace(&node);
  for (const Value& rule : is_new ? node.x_validations.items() : std::span<const Value>()) {
    entry->second.push_back(validation::compile_rule(
        rule, node, cel::get_schema_type(node).value_or(cel::Type()), {kubernetes_version}));
  }
  return entry->second;
}

Query::Query(SchemaPair& schemas, const Obligation& obligation, const Options& options)
    : schemas_(schemas),
      obligation_(obligation),
      options_(options),
      model_(options.purpose, options.is_lenient, options.includes_lists,
             schemas.kubernetes_version),
      old_(model_, Side::Old, options.width),
      new_(model_, Side::New, options.width),
      solver_(model_.get_variables(), encode_constraints(), model_.get_hints()) {}

const std::vector<Formula>& Query::encode_constraints() {
  const cel::Arena arena(schemas_.kubernetes_version);
  object_ = &model_.add_root("object", schemas_.old_root, schemas_.new_root);
  if (obligation_.on_update)
    previous_ = &model_.add_root("previous", schemas_.old_root, schemas_.new_root);
  violation_ = encode_violation();
  model_.add_constraint(violation_);
  if (violation_.is_false()) return model_.get_constraints();
  // Assuming that a symbol is valid can add more symbols. Omitting some symbols only weakens a
  // proof.
  for (std::size_t i = 0; i < std::min(model_.get_symbols().size(), kMaxSymbolCount); ++i) {
    SymbolicValue& symbol = model_.get_symbols()[i];
    if (symbol.is_derived) continue;
    assume_valid_symbol(old_, symbol);
    if (options_.satisfies_new_schema) assume_valid_symbol(new_, symbol);
  }
  old_.add_order_axioms(new_);
  add_common_hints(model_.get_hints());
  return model_.get_constraints();
}

// Proves a conjunction one conjunct at a time, which is faster.
bool Query::is_unsatisfiable() {
  using Op = Formula::Op;
  const auto conjuncts = violation_.get_operator() == Op::All
                             ? std::span(violation_.get_operands())
                             : std::span<const Formula>(&violation_, 1);
  for (const Formula& negation : conjuncts) {
    if (negation.get_operator() != Op::Not ||
        negation.get_operands().front().get_operator() != Op::All)
      continue;
    std::vector<Formula> rest = model_.get_constraints();
    std::erase(rest, violation_);
    rest.append_range(conjuncts);
    std::erase(rest, negation);
    rest.emplace_back(true);
    return std::ranges::all_of(
        negation.get_operands().front().get_operands(), [&](const Formula& part) {
          rest.back() = !part;
          return Solver(model_.get_variables(), rest, model_.get_hints()).solve() ==
                 Solver::Outcome::Unsatisfiable;
        });
  }
  return solver_.solve() == Solver::Outcome::Unsatisfiable;
}

SymbolicValue* Query::find_symbol_on_path(SymbolicValue& root, std::size_t steps) {
  SymbolicValue* symbol = &root;
  for (std::size_t i = 0; i < steps && symbol != nullptr; ++i) {
    if (const auto* key = std::get_if<std::string>(&obligation_.path.get_steps()[i])) {
      symbol = model_.get_field(*symbol, *key);
    } else {
      const auto& elements = obligation_.in_list[i] ? model_.get_items(*symbol, options_.width)
                                                    : model_.get_entries(*symbol, options_.width);
      symbol = elements.empty() ? nullptr : elements.front();
    }
  }
  return symbol;
}

Formula Query::encode_violation() {
  if (obligation_.kind == Obligation::Kind::IsValidScaleField) return encode_scale_violation();
  const std::size_t steps = obligation_.path.get_steps().size();
  const bool is_about_parent = obligation_.kind == Obligation::Kind::IsSpecified ||
                               obligation_.kind == Obligation::Kind::IsNotNullInput;
  SymbolicValue* symbol = find_symbol_on_path(*object_, is_about_parent ? steps - 1 : steps);
  if (symbol == nullptr) return false;
  const GuardedValue value = new_.make_value(*symbol);
  const Formula is_null = model_.has_type(*symbol, Value::Type::Null);
  if (previous_ != nullptr) {
    for (std::size_t i = 0; i <= steps; ++i)
      previous_symbols_[find_symbol_on_path(*object_, i)] = find_symbol_on_path(*previous_, i);
  }
  new_.set_refutation_mode(true);
  Formula violation = true;
  switch (obligation_.kind) {
    case Obligation::Kind::SatisfiesKeywords:
      // A null satisfies every keyword except an enum.
      violation = (obligation_.keywords->enum_values.is_list() ? true : !is_null) &
                  !encode_keywords(new_, value, *obligation_.keywords);
      break;
    case Obligation::Kind::SatisfiesRule:
      violation = !encode_rule(new_, obligation_.rule, value,
                               previous_ != nullptr ? previous_symbols_.at(symbol) : nullptr);
      obligation_formula_ = value.guard.implies(!violation);
      break;
    case Obligation::Kind::IsResource:
      new_.mark_varied_value(value, 3);
      break;
    case Obligation::Kind::IsWithinCostLimit:
      violation = has_target_sizes(*symbol);
      break;
    case Obligation::Kind::IsNotNull:
      violation = is_null;
      break;
    case Obligation::Kind::IsNotNullInput:
      violation = encode_null_input(*symbol);
      break;
    case Obligation::Kind::IsNormalized:
      violation = override_witness_value(model_.get_field(*symbol, "metadata"),
                                         Value::map({{"labels", Value::map()}}));
      break;
    case Obligation::Kind::IsSpecified: {
      const SymbolicValue* field = find_symbol_on_path(*object_, steps);
      violation = model_.has_type(*symbol, Value::Type::Map) &
                  (field != nullptr ? !model_.is_present(*field) : true);
      break;
    }
    default:
      break;
  }
  new_.set_refutation_mode(false);
  return value.guard & violation;
}

// The path may traverse default values and fields that no schema declares.
Formula Query::encode_scale_violation() {
  Term term = {new_.make_value(*object_)};
  Formula has_scalar_ancestor = false;
  for (const Path::Step& step : obligation_.path.get_steps()) {
    has_scalar_ancestor = has_scalar_ancestor |
                          TermEncoder::encode_any_alternative(term, [&](const GuardedValue& value) {
                            return !(new_.has_type(value, Value::Type::Map) |
                                     new_.has_type(value, Value::Type::Null));
                          });
    Term members;
    for (const GuardedValue& map : term)
      members.append_range(new_.get_member(map, std::get<std::string>(step)));
    term = std::move(members);
  }
  const Value::Type type =
      obligation_.keywords->is_integer ? Value::Type::Integer : Value::Type::String;
  return has_scalar_ancestor |
         TermEncoder::encode_any_alternative(term, [&](const GuardedValue& value) {
           return !(new_.has_type(value, type) &
                    encode_keywords(new_, value, *obligation_.keywords));
         });
}

Formula Query::encode_null_input(SymbolicValue& parent) {
  SymbolicValue* symbol = find_symbol_on_path(*object_, obligation_.path.get_steps().size());
  if (symbol == nullptr) return false;
  if (std::holds_alternative<std::string>(obligation_.path.get_steps().back()))
    return model_.is_null_input(*symbol);
  // A larger `options_.width` adds an element, in case the container is too small without the null.
  return override_witness_value(symbol, Value()) &
         !model_.has_size_at_most(parent, static_cast<std::int64_t>(options_.width) - 1);
}

// Returns a formula that is true if `symbol` is present, and sets its value in the witness to
// `value`.
Formula Query::override_witness_value(SymbolicValue* symbol, Value value) {
  if (symbol == nullptr) return false;
  const Formula is_overridden = model_.get_flag("is overridden");
  symbol->overrides.emplace(symbol->overrides.begin(), is_overridden.get_atom().first,
                            std::move(value));
  return is_overridden & model_.is_present(*symbol);
}

Formula Query::has_target_sizes(SymbolicValue& symbol) {
  const Schema& node = *symbol.old_schema;
  const auto size = obligation_.sizes.find(&node);
  if (size == obligation_.sizes.end()) return true;
  std::vector<Formula> parts = {model_.is_present(symbol),
                                !model_.has_type(symbol, Value::Type::Null)};
  const GuardedValue value = old_.make_value(symbol);
  if (size->second > 0) parts.push_back(!old_.has_size_at_most(value, size->second - 1));
  for (const auto& [key, property] : node.properties) {
    if (!obligation_.sizes.contains(&property)) continue;
    if (SymbolicValue* field = model_.get_field(symbol, key))
      parts.push_back(has_target_sizes(*field));
  }
  for (const auto& [key, element] : old_.get_elements(value))
    parts.push_back(element.guard.implies(has_target_sizes(*element.symbol)));
  return Formula::make_conjunction(parts);
}

Formula Query::encode_rule(TermEncoder& encoder, const validation::CompiledRule& rule,
                           const GuardedValue& value, SymbolicValue* previous) {
  if (!rule.rule) return model_.get_flag("does not compile");
  Term old_self = {{.is_none = true}};
  Formula applies = !encoder.has_type(value, Value::Type::Null);
  if (previous != nullptr && rule.uses_old_self) {
    const GuardedValue before = encoder.make_value(*previous);
    old_self = {before.add_guard_condition(!encoder.has_type(before, Value::Type::Null))};
    if (rule.has_optional_old_self)
      old_self.push_back({.guard = !old_self.front().guard, .is_none = true});
    applies = applies & TermEncoder::is_defined_term(old_self);
  }
  const Formula formula = RuleEncoder(encoder, {value}, std::move(old_self))
                              .encode_result(rule.rule->get_expression(), true);
  // The CEL validation rule can be evaluated directly on the samples of a scalar, which for an enum
  // are exhaustive.
  const bool is_scalar =
      (encoder.has_type(value, Value::Type::List) | encoder.has_type(value, Value::Type::Map))
          .is_false();
  // The samples of a numeric enum are not exhaustive, because the enum value 1 also accepts 1.5.
  const Schema& old_node = *value.symbol->old_schema;
  const bool is_enum =
      !old_node.enum_values.items().empty() &&
      (!model_.is_lenient() || old_node.type != Schema::Type::Number || old_node.is_integer);
  if (!is_scalar || rule.uses_old_self || (model_.is_proof() && !is_enum))
    return applies.implies(formula);
  const auto name = fmt::format("obeys {}", fmt::ptr(&rule.rule->get_expression()));
  return applies.implies(model_.make_atom(
      *value.symbol->value, name, [&rule, node = value.schema](const Sample& sample) {
        return evaluate_rule(rule, *node, sample.value, nullptr);
      }));
}

SymbolicValue* Query::find_previous_symbol(const SymbolicValue& symbol) {
  if (const auto known = previous_symbols_.find(&symbol); known != previous_symbols_.end())
    return known->second;
  SymbolicValue* parent = symbol.parent != nullptr ? find_previous_symbol(*symbol.parent) : nullptr;
  if (parent == nullptr) return nullptr;
  const auto field = std::ranges::find_if(symbol.parent->fields,
                                          [&](const auto& it) { return it.second == &symbol; });
  return field != symbol.parent->fields.end() ? model_.get_field(*parent, field->first) : nullptr;
}

void Query::assume_valid_symbol(TermEncoder& encoder, SymbolicValue& symbol) {
  const GuardedValue value = encoder.make_value(symbol);
  if (value.schema == nullptr) return;
  const bool is_obligation_target = &encoder == &new_ && value.schema == obligation_.new_node &&
                                    obligation_.kind == Obligation::Kind::IsNotNull;
  if (is_obligation_target) return;
  model_.add_constraint(value.guard.implies(encode_keywords(encoder, value, *value.schema)));
  if (value.schema->is_resource && symbol.level != Level::Root) {
    model_.add_constraint(
        value.guard.implies(encode_keywords(encoder, value, {.required = {"apiVersion", "kind"}})));
  }
  if (symbol.is_in_indexed_item || !options_.assumes_rules) return;
  SymbolicValue* previous =
      value.schema->x_validations.is_list() ? find_previous_symbol(symbol) : nullptr;
  for (const validation::CompiledRule& rule : schemas_.get_compiled_rules(*value.schema)) {
    const bool runs = !rule.uses_old_self || previous != nullptr ||
                      (rule.has_optional_old_self && previous_ == nullptr);
    if (!runs || !rule.rule) continue;
    const Formula formula = value.guard.implies(encode_rule(encoder, rule, value, previous));
    // Detects a direct contradiction, for which the solver would enumerate every assignment.
    model_.add_constraint(formula == obligation_formula_ ? false : formula);
  }
  if (symbol.level == Level::Root)
    model_.add_constraint(TermEncoder::is_defined_term(encoder.get_member(value, "metadata")));
  if (symbol.level == Level::Metadata) {
    model_.add_constraint(TermEncoder::encode_any_alternative(
        encoder.get_member(value, "name"), [&](const GuardedValue& name) {
          return encoder.matches_pattern(name, kSubdomain) &
                 encoder.has_size_at_most(name, kMaxNameLength);
        }));
  }
}

}  // namespace crdsmith::compat
