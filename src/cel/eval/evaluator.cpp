#include "cel/eval/evaluator.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <set>

#include "cel/library/function_table.hpp"

namespace crdsmith::cel {
namespace {

using Form = Expression::Form;

constexpr std::uint64_t kListCost = 10;
constexpr std::uint64_t kMapCost = 30;
constexpr std::size_t kMaxArguments = 4;
// The API server concatenates lists lazily, so the cost limit does not bound the bytes copied here.
constexpr std::size_t kMaxBytes = std::size_t{128} << 20U;

Datum propagate_error(const Datum& value) {
  return value.is_error() ? value : make_no_overload_error();
}
bool is_selection(const Expression& node) {
  return node.form == Form::Select || node.form == Form::Index;
}

std::string format_key(const Datum& key) {
  switch (key.get_kind()) {
    case Kind::String:
      return std::string(key.get_text());
    case Kind::Bool:
      return key.get_bool() ? "true" : "false";
    case Kind::Int:
      return std::to_string(key.get_int());
    case Kind::Uint:
      return std::to_string(key.get_uint());
    case Kind::Double:
      return fmt::format("{}", key.get_double());
    default:
      return std::string(key.get_type_name());
  }
}

// The API server unwraps an optional to its Go value when an expression reads the optional or
// selects a field from it.
Datum erase_optional_schema(const Datum& value) {
  const Datum* inner = value.get_kind() == Kind::Optional ? value.get_optional() : nullptr;
  if (inner == nullptr || inner->get_wrapped_value() == nullptr) return value;
  return Datum::make_optional(
      Datum::wrap_value(*inner->get_wrapped_value(), schema::Schema::get_untyped_schema()));
}

// Returns `std::nullopt` if `container` has no element at `key`.
std::optional<Datum> find_element(const Datum& container, const Datum& key) {
  if (is_map(container.get_kind())) return container.find(key);
  if (container.get_kind() != Kind::List) return std::nullopt;
  std::uint64_t index = key.get_uint();
  if (key.get_kind() == Kind::Double) {
    const double real = key.get_double();
    if (real != std::trunc(real) || std::abs(real) > 1e18) {
      return Datum::make_error(fmt::format("unsupported index value {} in list", real));
    }
    index = static_cast<std::uint64_t>(static_cast<std::int64_t>(real));
  } else if (key.get_kind() != Kind::Int && key.get_kind() != Kind::Uint) {
    return Datum::make_error(
        fmt::format("unsupported index type '{}' in list", key.get_type_name()));
  }
  if (index >= container.get_element_count()) return std::nullopt;
  return container.at(index);
}

Datum make_map_with_unique_keys(std::span<const Datum> parts) {
  const Datum map = Datum::make_map(parts);
  if (map.get_element_count() * 2 == parts.size()) return map;
  std::set<std::string> seen;
  std::size_t duplicate_index = 0;
  while (duplicate_index + 2 < parts.size() &&
         seen.insert(format_key(parts[duplicate_index])).second)
    duplicate_index += 2;
  return Datum::make_error(
      fmt::format("insert failed: key {} already exists", format_key(parts[duplicate_index])));
}

// Returns the error for `arguments` that no overload of `function` accepts. The API server names
// the argument types unless the function has one implementation for all types.
Datum make_dispatch_error(const std::string& function, Arguments arguments) {
  if (function.contains('_') || function == "@in") {
    return Datum::make_overload_error(arguments.front().get_kind() == Kind::Null ? function : "");
  }
  if (function == "contains" || function == "startsWith" || function == "endsWith")
    return make_no_overload_error();
  if (function == "size" || function == "matches" || function == "sort")
    return Datum::make_overload_error(function);
  std::vector<std::string> types;
  for (const Datum& argument : arguments) types.emplace_back(argument.get_type_name());
  return Datum::make_overload_error(fmt::format("{}({})", function, join_strings(types)));
}

class Evaluator {
 public:
  explicit Evaluator(std::span<Datum> slots)
      : slots_(slots),
        arena_(Arena::get_current_arena()),
        byte_limit_(arena_.get_byte_count() + kMaxBytes) {}

  EvaluationResult evaluate_root(const Expression& root) {
    const Datum value = evaluate_operand(root);
    if (!exceeds_cost_or_memory_limit() && !arena_.is_exhausted()) return {value, cost_};
    return {make_cost_limit_error(), cost_, true};
  }

 private:
  // The intermediate result of a selection chain, which is optional after its first `?`.
  struct SelectionState {
    Datum value;
    bool is_optional = false;
    bool is_absent = false;
  };

  bool exceeds_cost_or_memory_limit() const {
    return cost_ > kCallCostLimit || arena_.get_byte_count() > byte_limit_;
  }

  // A variable or selection chain costs 1 plus the cost of its selections. The 1 is not added for a
  // conditional branch or an index expression.
  Datum evaluate_operand(const Expression& node) {
    if (node.form == Form::Variable || is_selection(node)) ++cost_;
    return evaluate_node(node);
  }

  Datum evaluate_node(const Expression& node) {
    switch (node.form) {
      case Form::Constant:
        return node.constant;
      case Form::Variable:
        return erase_optional_schema(slots_[node.slot]);
      case Form::Select:
      case Form::Index: {
        const SelectionState state = evaluate_selection(node);
        if (!state.is_optional || state.value.is_error()) return state.value;
        return Datum::make_optional(state.is_absent ? std::nullopt : std::optional(state.value));
      }
      case Form::Has: {
        const SelectionState state = evaluate_selection(node);
        return state.value.is_error() ? state.value : Datum::make_bool(!state.is_absent);
      }
      case Form::Call:
        return evaluate_call(node);
      case Form::And:
      case Form::Or:
        return evaluate_logical_operator(node);
      case Form::Conditional: {
        const Datum condition = evaluate_operand(node.operands[0]);
        if (condition.get_kind() != Kind::Bool) return propagate_error(condition);
        return evaluate_node(node.operands[condition.get_bool() ? 1 : 2]);
      }
      case Form::Fallback: {
        const Datum optional = evaluate_operand(node.operands[0]);
        if (optional.get_kind() != Kind::Optional) return optional;
        if (optional.get_optional() == nullptr) return evaluate_operand(node.operands[1]);
        return node.name == "or" ? optional : *optional.get_optional();
      }
      case Form::List:
      case Form::Map:
        return evaluate_aggregate(node);
      case Form::Comprehension:
        return evaluate_comprehension(node);
    }
    return make_no_overload_error();
  }

  SelectionState begin_selection(const Expression& node) {
    const Datum value = erase_optional_schema(evaluate_node(node));
    if (value.get_kind() != Kind::Optional) return {value};
    const Datum* inner = value.get_optional();
    if (inner == nullptr) return {.is_optional = true, .is_absent = true};
    return {*inner, true};
  }

  SelectionState evaluate_selection(const Expression& node) {
    const Expression& operand = node.operands.front();
    SelectionState state =
        is_selection(operand) ? evaluate_selection(operand) : begin_selection(operand);
    if (state.is_absent || state.value.is_error()) return state;
    state.is_optional = state.is_optional || node.is_optional;
    const Datum key = node.form == Form::Index ? evaluate_node(node.operands.back())
                                               : Datum::make_view(node.name);
    const std::optional<Datum> found = key.is_error() ? key : find_element(state.value, key);
    if (found || !state.is_optional) ++cost_;
    if (found) {
      state.value = *found;
    } else if (state.is_optional || node.form == Form::Has) {
      state.is_absent = true;
    } else {
      state.value = Datum::make_error(
          (state.value.get_kind() == Kind::List ? "index out of bounds: " : "no such key: ") +
          format_key(key));
    }
    return state;
  }

  Datum evaluate_call(const Expression& node) {
    std::array<Datum, kMaxArguments> values;
    const Datum* error = nullptr;
    for (std::size_t i = 0; i < node.operands.size(); ++i) {
      values[i] = evaluate_operand(node.operands[i]);
      if (error == nullptr && values[i].is_error()) error = &values[i];
    }
    if (error == nullptr)
      return dispatch_overload(node, Arguments(values).first(node.operands.size()));
    ++cost_;
    return *error;
  }

  Datum dispatch_overload(const Expression& node, Arguments arguments) {
    if (exceeds_cost_or_memory_limit()) return make_no_overload_error();
    for (const Function* function : node.overloads) {
      if (!function->accepts_arguments(arguments)) continue;
      const Overload& overload = *function->overload;
      const Datum result = overload.call(arguments);
      if (!node.has_zero_cost)
        cost_ += overload.cost != nullptr ? overload.cost(arguments, result) : 1;
      return result;
    }
    ++cost_;
    return make_dispatch_error(node.name, arguments);
  }

  // An operand that short-circuits the result takes precedence over errors in other operands.
  Datum evaluate_logical_operator(const Expression& node) {
    const bool short_circuit_value = node.form == Form::Or;
    Datum result = Datum::make_bool(!short_circuit_value);
    for (const Expression& operand : node.operands) {
      if (merge_logical_operand(evaluate_operand(operand), short_circuit_value, result)) break;
    }
    return result;
  }

  static bool merge_logical_operand(const Datum& value, bool short_circuit_value, Datum& result) {
    const bool short_circuits = value.is_panic() || (value.get_kind() == Kind::Bool &&
                                                     value.get_bool() == short_circuit_value);
    if (short_circuits) result = value;
    if (value.get_kind() != Kind::Bool && !result.is_error()) result = propagate_error(value);
    return short_circuits;
  }

  Datum evaluate_aggregate(const Expression& node) {
    cost_ += node.form == Form::List ? kListCost : kMapCost;
    std::vector<Datum> parts;
    for (const Expression& entry : node.operands) {
      const Datum value = evaluate_operand(entry);
      if (value.is_error()) return value;
      if (!entry.is_optional_entry) {
        parts.push_back(value);
      } else if (value.get_kind() != Kind::Optional) {
        return Datum::make_error("cannot initialize optional entry from non-optional value");
      } else if (value.get_optional() != nullptr) {
        parts.push_back(*value.get_optional());
      } else if (node.form == Form::Map) {
        parts.pop_back();
      }
    }
    return node.form == Form::List ? Datum::make_list(parts) : Datum::make_map(parts);
  }

  // The costs below are those of the accumulator steps into which the API server expands a macro.
  Datum evaluate_comprehension(const Expression& node) {
    const std::uint64_t cost_before = cost_;
    const Datum range = evaluate_operand(node.operands.front());
    if (node.macro >= Macro::OptionalMap) return map_optional(node, range, cost_ - cost_before);
    if (range.is_error()) return range;
    if (range.get_kind() != Kind::List && !is_map(range.get_kind())) {
      return Datum::make_error(
          fmt::format("got '{}', expected iterable type", range.get_type_name()));
    }
    ++cost_;
    return node.macro <= Macro::Exists ? evaluate_quantifier(node, range)
                                       : evaluate_accumulation(node, range);
  }

  void bind_variables(const Expression& node, const Datum& range, std::size_t index) {
    const bool has_two_variables = node.variables.size() == 2;
    slots_[node.slot] = is_map(range.get_kind()) ? range.get_key(index)
                        : has_two_variables      ? Datum::make_int(static_cast<std::int64_t>(index))
                                                 : range.at(index);
    if (has_two_variables) slots_[node.slot + 1] = range.at(index);
  }

  Datum evaluate_quantifier(const Expression& node, const Datum& range) {
    const bool short_circuit_value = node.macro == Macro::Exists;
    const std::uint64_t condition_cost = short_circuit_value ? 3 : 2;
    Datum result = Datum::make_bool(!short_circuit_value);
    for (std::size_t i = 0, count = range.get_element_count();
         i < count && !exceeds_cost_or_memory_limit(); ++i) {
      bind_variables(node, range, i);
      cost_ += condition_cost + 1;
      if (!merge_logical_operand(evaluate_operand(node.operands.back()), short_circuit_value,
                                 result))
        continue;
      if (i + 1 < count) cost_ += condition_cost;
      break;
    }
    return result;
  }

  Datum evaluate_accumulation(const Expression& node, const Datum& range) {
    const bool only_tests = node.macro <= Macro::Filter;
    std::vector<Datum> parts;
    for (std::size_t i = 0, count = range.get_element_count();
         i < count && !exceeds_cost_or_memory_limit(); ++i) {
      // Some comprehensions have zero cost in the API server, which applies a timeout instead.
      if (!arena_.consume_step()) break;
      bind_variables(node, range, i);
      if (only_tests || node.operands.size() == 3) {
        const Datum condition = evaluate_operand(node.operands[1]);
        if (condition.get_kind() != Kind::Bool) return propagate_error(condition);
        if (!condition.get_bool()) continue;
      }
      const Datum part = node.macro == Macro::ExistsOne ? Datum()
                         : only_tests                   ? slots_[node.slot]
                                                        : evaluate_operand(node.operands.back());
      if (part.is_error()) return part;
      cost_ += 2;
      if (node.macro == Macro::MapToEntries) {
        if (!is_map(part.get_kind())) return make_no_overload_error();
        for (std::size_t j = 0; j < part.get_element_count(); ++j)
          parts.insert(parts.end(), {part.get_key(j), part.at(j)});
        if (std::span(parts).size_bytes() > kMaxResultBytes) return make_size_limit_error();
        continue;
      }
      if (node.macro == Macro::MapToValues) {
        ++cost_;
        parts.push_back(slots_[node.slot]);
      } else if (node.macro == Macro::Filter) {
        cost_ += kListCost + 1;
      } else if (node.macro != Macro::ExistsOne && node.operands.back().form != Form::Constant) {
        cost_ += kListCost;
      }
      parts.push_back(part);
    }
    return build_comprehension_result(node, range, parts);
  }

  Datum build_comprehension_result(const Expression& node, const Datum& range,
                                   std::span<const Datum> parts) {
    switch (node.macro) {
      case Macro::ExistsOne:
        ++cost_;
        return Datum::make_bool(parts.size() == 1);
      case Macro::SortBy:
        cost_ += 2;
        return dispatch_overload(node, std::array{range, Datum::make_list(parts)});
      case Macro::MapToValues:
      case Macro::MapToEntries:
        return make_map_with_unique_keys(parts);
      default:
        return Datum::make_list(parts);
    }
  }

  Datum map_optional(const Expression& node, const Datum& optional, std::uint64_t operand_cost) {
    if (optional.get_kind() != Kind::Optional) return propagate_error(optional);
    cost_ += 2;
    if (optional.get_optional() == nullptr) return optional;
    cost_ = node.has_zero_cost ? cost_ - 1 : cost_ + operand_cost;
    slots_[node.slot] = *optional.get_optional();
    const Datum result = evaluate_operand(node.operands.back());
    if (node.macro == Macro::OptionalFlatMap || result.is_error()) return result;
    ++cost_;
    return Datum::make_optional(result);
  }

  std::span<Datum> slots_;
  Arena& arena_;
  std::size_t byte_limit_;
  std::uint64_t cost_ = 0;
};

}  // namespace

EvaluationResult evaluate_expression(const Expression& root, std::span<Datum> slots) {
  return Evaluator(slots).evaluate_root(root);
}

}  // namespace crdsmith::cel
