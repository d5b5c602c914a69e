#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cel/check/fields.hpp"
#include "cel/eval/json.hpp"
#include "compat/solver/rule_encoder.hpp"
#include "encoding/json/json.hpp"

// The members of RuleEncoder that encode the values of expressions.
namespace crdsmith::compat {
namespace {

using cel::Kind;
using schema::Schema;
using Form = cel::Expression::Form;

std::optional<Value> to_constant(const cel::Datum& datum) {
  if (datum.get_kind() == Kind::Duration) return datum.get_int();
  const bool contains_times = datum.get_kind() == Kind::List && datum.get_element_count() > 0 &&
                              datum.at(0).get_kind() >= Kind::Bytes;
  if (contains_times || datum.get_kind() == Kind::Timestamp || datum.get_kind() == Kind::Bytes)
    return std::nullopt;
  const Result<Value> value = cel::to_value(datum);
  return value ? std::optional(*value) : std::nullopt;
}

std::string format_term_name(const Term& term) {
  std::vector<std::string> names;
  names.reserve(term.size());
  for (const GuardedValue& alternative : term) names.push_back(alternative.get_name());
  return "<" + join_strings(names) + ">";
}

Term restrict_term(const Term& term, const Formula& condition) {
  Term restricted;
  for (const GuardedValue& alternative : term) {
    if (GuardedValue kept = alternative.add_guard_condition(condition); !kept.guard.is_false())
      restricted.push_back(std::move(kept));
  }
  return restricted;
}

void add_hints(const cel::Datum& constant, BoundaryValues& hints) {
  constexpr double kMaxHintSize = 300;
  if (constant.get_kind() == Kind::List) {
    for (const cel::Datum& item : constant.get_items()) add_hints(item, hints);
  } else if (constant.get_kind() == Kind::Duration) {
    for (const std::int64_t step : {-1, 0, 1})
      hints.constants.emplace_back(fmt::format("{}ms", constant.get_int() / 1'000'000 + step));
  } else if (const std::optional<Value> value = to_constant(constant);
             value && value->is_number()) {
    hints.constants.insert(hints.constants.end(), {*value, std::trunc(value->real() / 2),
                                                   to_json(*value), to_json(value->real() + 1)});
    hints.constants.emplace_back("10.0.0.0/" + to_json(value->real() + 1));
    if (value->real() >= 0 && value->real() <= kMaxHintSize)
      hints.sizes.insert(std::llround(value->real()));
  } else if (value && value->is_string()) {
    const std::string& text = value->text();
    hints.constants.insert(hints.constants.end(), {text, "a" + text, text + "a", "a" + text + "a",
                                                   "1" + text, text + text + text});
  }
}

}  // namespace

// Durations and timestamps are compared as numbers.
const Schema& RuleEncoder::get_schema_for_type(const cel::Type& type) {
  using enum Schema::Type;
  static const std::map<Kind, Schema> kSchemas = {
      {Kind::Bool, {.type = Boolean}},
      {Kind::Int, {.type = Number, .is_integer = true}},
      {Kind::Duration, {.type = Number, .is_integer = true}},
      {Kind::Timestamp, {.type = Number}},
      {Kind::Uint, {.type = Number}},
      {Kind::Double, {.type = Number}},
      {Kind::String, {.type = String}},
      {Kind::Bytes, {.type = String}},
      {Kind::List, {.type = List, .preserves_unknown_fields = true}},
      {Kind::Map, {.type = Map, .preserves_unknown_fields = true}}};
  const auto found = kSchemas.find(type.kind);
  return found != kSchemas.end() ? found->second : Schema::get_untyped_schema();
}

Term RuleEncoder::encode_value(const Expression& node) {
  const auto& operands = node.operands;
  switch (node.form) {
    case Form::Constant: {
      if (!encoder_.get_model().is_proof())
        add_hints(node.constant, encoder_.get_model().get_hints());
      const std::optional<Value> constant = to_constant(node.constant);
      return constant ? Term{{.constant = *constant}} : make_derived_term(node);
    }
    case Form::Variable:
      return node.slot < slots_.size() ? convert_to_cel_type(slots_[node.slot], node)
                                       : make_derived_term(node);
    case Form::Select:
      return convert_to_cel_type(encode_selection(node, node.name), node);
    case Form::Index:
      if (auto entry = find_entry_for_loop_key(node))
        return convert_to_cel_type(*std::move(entry), node);
      if (operands.back().form != Form::Constant) break;
      if (node.type.kind != Kind::Optional && operands.front().type.kind == Kind::List &&
          operands.back().constant.get_kind() == Kind::Int)
        return convert_to_cel_type(encode_index(node), node);
      if (operands.back().constant.get_kind() != Kind::String) break;
      return convert_to_cel_type(
          encode_selection(node, std::string(operands.back().constant.get_text())), node);
    case Form::Conditional: {
      Term both = restrict_term(encode_value(operands[1]), encode_result(operands[0], true));
      both.append_range(
          restrict_term(encode_value(operands[2]), encode_result(operands[0], false)));
      return both;
    }
    case Form::Fallback: {
      Term either;
      for (const GuardedValue& alternative : encode_value(operands[0]))
        either.append_range(alternative.is_none
                                ? restrict_term(encode_value(operands[1]), alternative.guard)
                                : Term{alternative});
      return either;
    }
    case Form::Call:
      if (auto term = encode_call_value(node)) return *std::move(term);
      [[fallthrough]];
    default:
      if (node.type.kind == Kind::Bool && node.form != Form::Map) {
        return {{.guard = encode_result(node, true), .constant = true},
                {.guard = encode_result(node, false), .constant = false}};
      }
  }
  return make_derived_term(node);
}

std::optional<Term> RuleEncoder::encode_call_value(const Expression& node) {
  const std::string& name = node.name;
  if (name == "optional.none") return Term{{.is_none = true}};
  if (name == "optional.of") return encode_value(node.operands.front());
  if (name == "_+_" || name == "_-_" || name == "_*_") return encode_arithmetic(node);
  if (name != "size" && name != "value") return std::nullopt;
  const Expression& operand = node.operands.front();
  if (name == "size" && operand.form == Form::Comprehension && operand.macro == cel::Macro::Filter)
    return encode_count(operand);
  Term result;
  for (GuardedValue alternative : encode_value(operand)) {
    if (alternative.is_none) continue;
    if (name == "size") {
      using enum Value::Type;
      alternative = alternative.add_guard_condition(encoder_.has_type(alternative, String) |
                                                    encoder_.has_type(alternative, List) |
                                                    encoder_.has_type(alternative, Map));
      alternative.is_size = alternative.symbol != nullptr;
      if (!alternative.is_size)
        alternative.constant =
            cel::Datum::wrap_value(alternative.constant, Schema::get_untyped_schema())
                .get_cost_size();
    }
    result.push_back(std::move(alternative));
  }
  return result;
}

Term RuleEncoder::encode_selection(const Expression& node, const std::string& key) {
  const cel::Type& parent_type = node.operands.front().type;
  const bool is_field =
      (parent_type.kind == Kind::Optional ? parent_type.parameters.front() : parent_type).kind ==
      Kind::Object;
  Term result;
  for (const GuardedValue& map : encode_value(node.operands.front())) {
    Term found;
    for (const GuardedValue& alternative :
         map.is_none
             ? Term()
             : encoder_.get_member(map, is_field ? cel::unescape_field(key).value_or(key) : key)) {
      found.push_back(is_field ? alternative.add_guard_condition(
                                     !encoder_.has_type(alternative, Value::Type::Null))
                               : alternative);
    }
    if (node.type.kind == Kind::Optional)
      result.push_back(
          {.guard = map.guard & !TermEncoder::is_defined_term(found), .is_none = true});
    result.append_range(std::move(found));
  }
  return result;
}

// CEL reads a string with a duration, date or byte format as the parsed value, not as text.
Term RuleEncoder::convert_to_cel_type(Term term, const Expression& node) {
  for (GuardedValue& alternative : term)
    alternative = alternative.add_guard_condition(encoder_.is_readable(alternative));
  const cel::Type& type =
      node.type.kind == Kind::Optional ? node.type.parameters.front() : node.type;
  if (type.kind != Kind::Duration && type.kind != Kind::Timestamp && type.kind != Kind::Bytes)
    return term;
  for (GuardedValue& alternative : term) {
    if (alternative.schema->format.empty() || alternative.is_none) continue;
    encoder_.mark_varied_value(alternative, 0);
    SymbolicValue& parsed = encoder_.get_model().get_derived_symbol(
        alternative.get_name() + " as " + alternative.schema->format, get_schema_for_type(type));
    encoder_.get_model().add_constraint(encoder_.get_model().is_present(parsed));
    alternative = encoder_.make_value(parsed).add_guard_condition(
        alternative.guard & !encoder_.has_type(alternative, Value::Type::Null));
  }
  return term;
}

// Returns the map value for `map[key]` inside a loop over that map, or `std::nullopt`.
std::optional<Term> RuleEncoder::find_entry_for_loop_key(const Expression& node) {
  if (node.operands.back().form != Form::Variable || node.is_optional) return std::nullopt;
  const Term key = encode_value(node.operands.back());
  for (const GuardedValue& map : key.size() == 1 ? encode_value(node.operands.front()) : Term()) {
    for (SymbolicValue* entry :
         map.symbol != nullptr ? std::span(map.symbol->entries) : std::span<SymbolicValue*>()) {
      if (entry->key == key.front().symbol) return Term{encoder_.make_value(*entry)};
    }
  }
  return std::nullopt;
}

Term RuleEncoder::encode_index(const Expression& node) {
  const std::int64_t index = node.operands.back().constant.get_int();
  Term items;
  for (const GuardedValue& list : index >= 0 ? encode_value(node.operands.front()) : Term()) {
    const auto known = list.symbol == nullptr || !encoder_.get_model().is_proof()
                           ? encoder_.get_elements(list)
                           : std::vector<std::pair<GuardedValue, GuardedValue>>();
    if (index < std::ssize(known)) {
      items.push_back(
          known[static_cast<std::size_t>(index)].second.add_guard_condition(list.guard));
    } else if (list.symbol != nullptr) {
      // Premises that the obligation does not reference would only enlarge the query.
      if (!encoder_.is_refuting() && !list.symbol->indexed_items.contains(index))
        return make_derived_term(node);
      items.push_back(
          encoder_.make_value(encoder_.get_model().get_indexed_item(*list.symbol, index))
              .add_guard_condition(list.guard));
    }
  }
  return items;
}

Term RuleEncoder::make_derived_term(const Expression& node) {
  mark_operands_varied(node);
  Formula precondition = true;
  if (node.form == Form::Call || node.form == Form::Index || node.form == Form::Comprehension) {
    for (const Expression& operand :
         std::span(node.operands)
             .first(node.form == Form::Comprehension ? 1 : node.operands.size())) {
      if (operand.form == Form::Select || operand.form == Form::Variable)
        precondition = precondition & TermEncoder::is_defined_term(encode_value(operand));
    }
  }
  Term term = make_derived_term(format_canonical_expression(node), node.type, precondition);
  if (node.type.kind != Kind::Optional || term.empty()) return term;
  const Formula is_none = encoder_.get_model().get_flag("none " + term.front().get_name());
  return {term.front().add_guard_condition(!is_none),
          {.guard = term.front().guard & is_none, .is_none = true}};
}

Term RuleEncoder::make_derived_term(const std::string& name, const cel::Type& type,
                                    const Formula& precondition) {
  return restrict_term({encoder_.make_value(encoder_.get_model().get_derived_symbol(
                           name, get_schema_for_type(type)))},
                       precondition);
}

std::string RuleEncoder::format_canonical_expression(const Expression& node) {
  if (node.form == Form::Constant) {
    const Result<Value> value = cel::to_value(node.constant);
    // A constant without a JSON representation is named by its memory address, which is unique.
    return node.type.to_string() + (value ? to_json(*value)
                                    : node.constant.get_kind() == Kind::Type
                                        ? std::string(node.constant.get_text())
                                        : fmt::format("{}", fmt::ptr(&node)));
  }
  if (node.form == Form::Variable) {
    return node.slot < slots_.size() ? format_term_name(slots_[node.slot]) + node.type.to_string()
                                     : fmt::format("${}", node.slot - slots_.size());
  }
  std::vector<std::string> parts;
  parts.reserve(node.operands.size());
  for (const Expression& operand : node.operands)
    parts.push_back((operand.is_optional_entry ? "?" : "") + format_canonical_expression(operand));
  std::string name =
      node.form == Form::Comprehension
          ? fmt::format("loop{}/{}", std::to_underlying(node.macro), node.variables.size())
          : node.name;
  if (name == "_>_" || name == "_>=_") {
    name[1] = '<';
    std::ranges::reverse(parts);
  }
  const bool is_number = node.type.kind == Kind::Int || node.type.kind == Kind::Double;
  const bool compares_scalars =
      (name == "_==_" || name == "_!=_") && node.operands.front().type.kind < Kind::List;
  if (name == "_&&_" || name == "_||_" || compares_scalars ||
      (is_number && (name == "_+_" || name == "_*_")))
    std::ranges::sort(parts);
  return fmt::format("{}{}{}({}){}", std::to_underlying(node.form), node.is_optional ? "?" : "",
                     name, join_strings(parts, ","), node.type.to_string());
}

void RuleEncoder::mark_operands_varied(const Expression& node) {
  if (encoder_.get_model().is_proof()) return;
  const Expression* root = &node;
  while (root->form == Form::Select || root->form == Form::Has) root = &root->operands.front();
  if (root->form == Form::Variable) {
    if (root->slot >= slots_.size()) return;
    for (const GuardedValue& alternative :
         node.form == Form::Has ? encode_selection(node, node.name) : encode_value(node))
      encoder_.mark_varied_value(alternative, 2);
    return;
  }
  if (node.form == Form::Constant) add_hints(node.constant, encoder_.get_model().get_hints());
  for (const Expression& operand : node.operands) mark_operands_varied(operand);
}

}  // namespace crdsmith::compat
