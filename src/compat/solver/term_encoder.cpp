#include "compat/solver/term_encoder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "compat/diff/numeric_formats.hpp"
#include "encoding/json/json.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/formats/pattern.hpp"
#include "sampling/format_bounds.hpp"
#include "schema/coerce.hpp"
#include "schema/resource.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;
using Type = Value::Type;

constexpr std::size_t kMaxRefutingElementCount = 2;

bool is_descendant(const SymbolicValue* symbol, const SymbolicValue* ancestor) {
  while (symbol != nullptr && symbol != ancestor) symbol = symbol->parent;
  return symbol != nullptr;
}

}  // namespace

std::string GuardedValue::get_name() const {
  if (is_none) return "none";
  return symbol != nullptr ? symbol->name + (is_size ? "#" : "") : to_json(constant);
}

GuardedValue GuardedValue::add_guard_condition(const Formula& condition) const {
  GuardedValue restricted = *this;
  restricted.guard = guard & condition;
  return restricted;
}

GuardedValue TermEncoder::make_value(SymbolicValue& symbol) const {
  return {model_.is_present(symbol), &symbol, {}, symbol.get_schema(side_)};
}

GuardedValue TermEncoder::make_nested_constant(const GuardedValue& container, Value constant,
                                               const Schema& schema) const {
  schema::apply_defaults(constant, schema);
  return {container.guard, nullptr, std::move(constant), &schema};
}

Term TermEncoder::get_member(const GuardedValue& map, const std::string& key) {
  if (map.symbol == nullptr) {
    const Value* value = map.constant.find(key);
    const Schema* schema = map.schema->find_member(key);
    return value != nullptr && schema != nullptr ? Term{make_nested_constant(map, *value, *schema)}
                                                 : Term();
  }
  if (has_type(map, Type::Map).is_false()) return {};
  SymbolicValue* symbol = model_.get_field(*map.symbol, key);
  const Schema* schema =
      symbol != nullptr ? symbol->get_schema(side_) : map.schema->find_member(key);
  if (schema == nullptr) return {};
  Term term;
  // A present symbol implies a present parent, so that guard is redundant.
  if (symbol != nullptr)
    term.push_back(map.guard == model_.is_present(*map.symbol)
                       ? make_value(*symbol)
                       : make_value(*symbol).add_guard_condition(map.guard));
  Formula is_omitted = symbol != nullptr ? !model_.is_present(*symbol) : true;
  if (symbol != nullptr && schema->nullable && !symbol->old_schema->nullable) {
    const Formula is_null = model_.is_null_input(*symbol);
    term.push_back(make_nested_constant(map, Value(), *schema).add_guard_condition(is_null));
    is_omitted = is_omitted & !is_null;
  }
  if (!schema->default_value.is_null() && map.schema->properties.contains(key)) {
    term.push_back(make_nested_constant(map, schema->default_value, *schema)
                       .add_guard_condition(is_omitted & has_type(map, Type::Map)));
  }
  return term;
}

std::vector<std::pair<GuardedValue, GuardedValue>> TermEncoder::get_elements(
    const GuardedValue& container) {
  std::vector<std::pair<GuardedValue, GuardedValue>> all;
  const auto add_item = [&](GuardedValue item) {
    all.emplace_back(GuardedValue{.constant = all.size()}, std::move(item));
  };
  if (container.symbol == nullptr) {
    for (const Value& item : container.constant.items())
      add_item(make_nested_constant(container, item, container.schema->get_item_schema()));
    for (const Member& entry : container.constant.members()) {
      for (GuardedValue& value : get_member(container, entry.key))
        all.emplace_back(GuardedValue{.constant = entry.key}, std::move(value));
    }
    return all;
  }
  const std::size_t count = is_refuting_ ? kMaxRefutingElementCount : width_;
  if (container.schema->type == Schema::Type::List && !has_type(container, Type::List).is_false()) {
    // A representative item has an unknown index.
    static const Schema kIndex{.type = Schema::Type::Number, .is_integer = true};
    for (SymbolicValue* item : model_.get_items(*container.symbol, count)) {
      add_item(make_value(*item));
      if (!model_.is_proof()) continue;
      all.back().first = make_value(model_.get_derived_symbol(item->name + "index", kIndex));
      model_.add_constraint(all.back().first.guard);
    }
  } else if (container.schema->find_additional_properties() != nullptr &&
             !has_type(container, Type::Map).is_false()) {
    for (SymbolicValue* entry : model_.get_entries(*container.symbol, count))
      all.emplace_back(make_value(*entry->key), make_value(*entry));
  }
  return all;
}

Formula TermEncoder::is_defined_term(const Term& term) {
  return encode_any_alternative(term, [](const GuardedValue&) { return true; });
}

Formula TermEncoder::encode_any_alternative(
    const Term& term, const std::function<Formula(const GuardedValue&)>& test) {
  std::vector<Formula> alternatives;
  for (const GuardedValue& alternative : term) {
    if (!alternative.guard.is_false())
      alternatives.push_back(alternative.guard & test(alternative));
  }
  return Formula::make_disjunction(alternatives);
}

Formula TermEncoder::apply_predicate(const GuardedValue& value, const std::string& name,
                                     const Model::Predicate& predicate) {
  if (value.symbol != nullptr) return model_.make_atom(*value.symbol->value, name, predicate);
  Samples constant;
  constant.add_value(value.constant);
  return predicate(constant.values.front());
}

Formula TermEncoder::has_type(const GuardedValue& value, Type type) {
  if (value.is_none || value.is_size) return value.is_size && type == Type::Integer;
  return value.symbol != nullptr ? model_.has_type(*value.symbol, type)
                                 : value.constant.type() == type;
}

Formula TermEncoder::is_number(const GuardedValue& value) {
  const Schema* schema = value.symbol != nullptr ? value.symbol->old_schema : nullptr;
  if (schema != nullptr && schema->type == Schema::Type::Number && !schema->nullable) return true;
  return has_type(value, Type::Integer) | has_type(value, Type::Real);
}

Formula TermEncoder::is_integer(const GuardedValue& value) {
  // Unlike `type: integer`, this schema has no numeric format.
  static const Schema kIntOrString{.is_int_or_string = true};
  if (value.symbol != nullptr && value.symbol->old_schema->is_integer) return is_number(value);
  if (has_type(value, Type::Real).is_false()) return has_type(value, Type::Integer);
  return apply_predicate(
      value, "is integer",
      [validator =
           validation::ValueValidator(model_.get_kubernetes_version())](const Sample& sample) {
        return sample.value.is_number() && validator.satisfies_keywords(sample.value, kIntOrString);
      });
}

Formula TermEncoder::has_size_at_most(const GuardedValue& value, std::int64_t limit) {
  if (value.symbol == nullptr) {
    const auto parts = std::ssize(value.constant.items()) + std::ssize(value.constant.members());
    return apply_predicate(value, "",
                           [&](const Sample& sample) { return sample.size + parts <= limit; });
  }
  GuardedValue container_value = make_value(*value.symbol);
  if (container_value.schema->type == Schema::Type::List) get_elements(container_value);
  if (has_type(container_value, Type::Map).is_false())
    return model_.has_size_at_most(*value.symbol, limit);
  std::set<std::string> keys;
  for (const Schema* schema : {value.symbol->old_schema, value.symbol->new_schema}) {
    if (schema != nullptr) keys.insert_range(std::views::keys(schema->properties));
  }
  // The fields in kResourceFields are counted too, although an embedded resource does not declare
  // them.
  if (value.symbol->old_schema->is_resource && value.symbol->level != Level::Root)
    keys.insert_range(schema::kResourceFields);
  std::vector<Formula> named;
  named.reserve(keys.size());
  for (const std::string& key : keys)
    named.push_back(is_defined_term(get_member(container_value, key)));
  if (get_elements(container_value).empty() && container_value.schema->type == Schema::Type::Map)
    return Formula::make_cardinality_constraint(limit, named);
  std::vector<Formula> alternatives;
  for (std::int64_t count = 0; count <= std::min(limit, std::ssize(named)); ++count) {
    alternatives.push_back(Formula::make_cardinality_constraint(count, named) &
                           model_.has_size_at_most(*value.symbol, limit - count));
  }
  return Formula::make_disjunction(alternatives);
}

Formula TermEncoder::matches_pattern(const GuardedValue& text, const std::string& pattern) {
  if (text.symbol != nullptr) text.symbol->value->boundaries.patterns.insert(pattern);
  return apply_predicate(text, "matches " + pattern, [pattern](const Sample& sample) {
    const auto& compiled = formats::Pattern::get_or_compile_pattern(pattern);
    return sample.value.is_string() && compiled && compiled->has_match(sample.value.text());
  });
}

Formula TermEncoder::has_format(const GuardedValue& text, const std::string& format) {
  const sampling::FormatBounds* bounds =
      sampling::find_format_bounds(format, model_.get_kubernetes_version());
  if (bounds == nullptr) return true;
  const std::string name = "format " + std::string(bounds->format);
  Formula exact_check = apply_predicate(
      text, name, [check = formats::find_string_format(format)](const Sample& sample) {
        return check(sample.value.text());
      });
  if (text.symbol == nullptr || text.symbol->old_schema->enum_values.is_list()) return exact_check;
  const Formula outer = matches_pattern(text, bounds->superset_pattern) &
                        (bounds->max_length ? has_size_at_most(text, *bounds->max_length) : true);
  const Formula inner =
      bounds->subset_pattern != nullptr ? matches_pattern(text, bounds->subset_pattern) : outer;
  if (model_.is_proof()) return inner | (outer & model_.get_flag(text.get_name() + name));
  auto& constants = text.symbol->value->boundaries.constants;
  constants.insert(constants.begin(), bounds->example);
  constants.append_range(sampling::get_edge_cases(bounds->format));
  return exact_check;
}

Formula TermEncoder::satisfies_numeric_format(const GuardedValue& value, const Schema& node) {
  const std::vector<Value> limits = get_numeric_format_limits(node);
  // If `limits` is empty, only a non-integer value in an integer field can be invalid.
  if (limits.empty() && (!node.is_integer || has_type(value, Type::Real).is_false())) return true;
  if (value.symbol != nullptr) value.symbol->value->boundaries.constants.append_range(limits);
  return apply_predicate(
      value, fmt::format("fits {} {}", node.is_integer, limits.empty() ? "" : node.format),
      [type = make_numeric_type(node), validator = validation::ValueValidator(
                                           model_.get_kubernetes_version())](const Sample& sample) {
        return !sample.value.is_number() || validator.satisfies_keywords(sample.value, type);
      });
}

Formula TermEncoder::satisfies_keyword(const GuardedValue& value, const Schema& keyword) {
  std::string name = "meets " + to_json(keyword.enum_values);
  BoundaryValues unused;
  BoundaryValues& boundaries = value.symbol != nullptr ? value.symbol->value->boundaries : unused;
  boundaries.constants.append_range(keyword.enum_values.items());
  for (const auto& bound : {keyword.minimum, keyword.maximum}) {
    name += bound ? fmt::format(" {} {}", bound->limit, bound->is_exclusive) : " -";
    if (bound) boundaries.constants.emplace_back(bound->limit);
  }
  if (keyword.multiple_of) {
    name += fmt::format(" {}", *keyword.multiple_of);
    boundaries.factors.insert(*keyword.multiple_of);
  }
  return apply_predicate(
      value, name,
      [keyword, validator = validation::ValueValidator(model_.get_kubernetes_version())](
          const Sample& sample) { return validator.satisfies_keywords(sample.value, keyword); });
}

Formula TermEncoder::encode_universal_quantifier(const GuardedValue& container, const Body& body) {
  std::vector<Formula> element_formulas;
  for (const auto& [key, value] : get_elements(container)) {
    loop_symbols_.push_back(value.symbol);
    element_formulas.push_back(value.guard.implies(body(key, {value})));
    loop_symbols_.pop_back();
  }
  Formula sampled_formula = Formula::make_conjunction(element_formulas);
  if (container.symbol == nullptr || sampled_formula.get_operator() == Formula::Op::True)
    return sampled_formula;
  // Inside a loop, the item that refutes a formula depends on the current item of the enclosing
  // loop.
  auto& refuted_hashes = container.symbol->refuted_formula_hashes;
  const bool may_refute =
      is_refuting_ && refuted_hashes.size() < kMaxRefutingElementCount &&
      element_formulas.size() == kMaxRefutingElementCount &&
      (loop_symbols_.empty() || is_descendant(container.symbol, loop_symbols_.back()));
  if (std::ranges::contains(refuted_hashes, sampled_formula.get_hash())) return sampled_formula;
  if (may_refute) refuted_hashes.push_back(sampled_formula.get_hash());
  if (may_refute || !model_.is_proof()) return sampled_formula;
  return sampled_formula &
         (model_.has_size_at_most(*container.symbol, std::ssize(element_formulas)) |
          model_.get_flag(fmt::format("rest {}", sampled_formula.get_hash())));
}

void TermEncoder::mark_varied_value(const GuardedValue& value, int depth) {
  constexpr std::size_t kMaxFields = 8;
  if (value.symbol == nullptr || model_.is_proof()) return;
  for (SymbolicValue* symbol = value.symbol; symbol != nullptr; symbol = symbol->parent)
    symbol->presence->is_varied = symbol->value->is_varied = true;
  if (depth == 0 || value.symbol->is_derived) return;
  const GuardedValue container_value = make_value(*value.symbol);
  for (const auto& [key, element] : get_elements(container_value)) {
    mark_varied_value(key, 0);
    mark_varied_value(element, depth - 1);
  }
  for (const auto& [key, property] :
       container_value.schema->properties | std::views::take(kMaxFields)) {
    for (const GuardedValue& field : get_member(container_value, key))
      mark_varied_value(field, depth - 1);
  }
  for (const auto& [key, field] : value.symbol->fields) {
    if (field->null_input != nullptr) field->null_input->is_varied = true;
  }
}

}  // namespace crdsmith::compat
