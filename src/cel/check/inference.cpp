#include "cel/check/inference.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace crdsmith::cel {
namespace {

bool is_dyn_or_parameter(const Type& type) {
  return type.kind == Kind::Dyn || type.kind == Kind::Parameter;
}

bool is_at_least_as_general(const Type& first, const Type& second) {
  if (is_dyn_or_parameter(first)) return true;
  if (first.kind != second.kind || first.name != second.name || first.object != second.object)
    return false;
  return first.kind == Kind::Type ||
         std::ranges::equal(first.parameters, second.parameters, is_at_least_as_general);
}

bool is_nullable(Kind kind) {
  return kind == Kind::Null || kind == Kind::Object || kind == Kind::Opaque ||
         kind == Kind::Optional || kind == Kind::Duration || kind == Kind::Timestamp;
}

// The name of a type variable is its index in decimal.
std::size_t get_variable_index(const Type& variable) {
  return parse_number<std::size_t>(variable.name).value_or(0);
}

Type instantiate_type(Type type, std::map<std::string, Type>& variables, Inference& inference) {
  if (type.kind == Kind::Parameter) {
    if (!variables.contains(type.name)) variables.emplace(type.name, inference.make_variable());
    return variables.at(type.name);
  }
  for (Type& inner : type.parameters)
    inner = instantiate_type(std::move(inner), variables, inference);
  return type;
}

}  // namespace

Type get_more_general_type(const Type& first, const Type& second) {
  return is_at_least_as_general(first, second) ? first : second;
}

Type Inference::make_variable() {
  bindings_.emplace_back();
  return {Kind::Parameter, std::to_string(bindings_.size() - 1)};
}

const std::optional<Type>& Inference::get_binding(const Type& variable) const {
  return bindings_[get_variable_index(variable)];
}

bool Inference::unify_types(const Type& actual, const Type& expected) {
  return commit_or_roll_back_bindings(match_types(actual, expected));
}

std::optional<Type> Inference::infer_call_result(const Function& function,
                                                 std::span<const Type> arguments) {
  std::map<std::string, Type> variables;
  const bool is_match = std::ranges::equal(
      arguments, function.parameters, [&](const Type& actual, const Type& expected) {
        return match_types(actual, instantiate_type(expected, variables, *this));
      });
  if (!commit_or_roll_back_bindings(is_match)) return std::nullopt;
  return resolve_type(instantiate_type(function.result, variables, *this));
}

bool Inference::commit_or_roll_back_bindings(bool is_match) {
  if (!is_match) {
    for (auto& [index, before] : undo_ | std::views::reverse) bindings_[index] = std::move(before);
  }
  undo_.clear();
  return is_match;
}

bool Inference::consume_step(const Type& type) const {
  if (type.kind == Kind::Parameter || !type.parameters.empty()) ++steps_;
  return !is_exhausted();
}

bool Inference::match_types(const Type& actual, const Type& expected) {
  if (!consume_step(expected)) return false;
  if (expected.kind == Kind::Parameter) {
    if (bind_variable(expected, actual)) return true;
    if (get_binding(expected)) return false;
  }
  if (actual.kind == Kind::Parameter) return bind_variable(actual, expected);
  for (const Kind kind : {actual.kind, expected.kind}) {
    if (kind == Kind::Dyn || kind == Kind::Error) return true;
  }
  if (actual.kind == Kind::Null || expected.kind == Kind::Null)
    return is_nullable(actual.kind) && is_nullable(expected.kind);
  if (actual.kind != expected.kind || actual.name != expected.name ||
      actual.object != expected.object)
    return false;
  return actual.kind == Kind::Type ||
         std::ranges::equal(actual.parameters, expected.parameters,
                            [&](const Type& a, const Type& b) { return match_types(a, b); });
}

bool Inference::bind_variable(const Type& variable, const Type& type) {
  const std::optional<Type> before = get_binding(variable);
  if (type == variable || type == before) return true;
  if (before && !match_types(type, *before)) return false;
  const Type after = before ? get_more_general_type(type, *before) : type;
  if (contains_variable(after, variable)) return before.has_value();
  undo_.emplace_back(get_variable_index(variable),
                     std::exchange(bindings_[get_variable_index(variable)], after));
  return true;
}

bool Inference::contains_variable(const Type& type, const Type& variable) const {
  if (!consume_step(type)) return true;
  if (type.kind != Kind::Parameter) {
    return std::ranges::any_of(
        type.parameters, [&](const Type& inner) { return contains_variable(inner, variable); });
  }
  const std::optional<Type>& bound = get_binding(type);
  return type == variable || (bound && contains_variable(*bound, variable));
}

Type Inference::substitute_variables(const Type& type, bool unbound_to_dyn) const {
  if (!consume_step(type)) return {Kind::Error};
  if (type.kind == Kind::Parameter) {
    if (const std::optional<Type>& bound = get_binding(type))
      return substitute_variables(*bound, unbound_to_dyn);
    return unbound_to_dyn ? Type{Kind::Dyn} : type;
  }
  Type result{.kind = type.kind, .name = type.name, .object = type.object};
  for (const Type& inner : type.parameters)
    result.parameters.push_back(substitute_variables(inner, unbound_to_dyn));
  return result;
}

}  // namespace crdsmith::cel
