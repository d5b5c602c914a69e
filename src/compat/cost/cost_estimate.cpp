#include "compat/cost/cost_estimate.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>

#include "cel/check/fields.hpp"
#include "cel/library/function_table.hpp"

// The constants are upper bounds on the runtime costs that cel/eval/evaluator.cpp and cel/library
// compute.
namespace crdsmith::compat {
namespace {

using cel::Expression;
using cel::Kind;
using schema::Schema;
using Form = Expression::Form;

constexpr double kUnknownSize = 1e12;
constexpr double kAggregateCost = 30;  // The cost of a list or map literal.
constexpr double kQuantifierStepCost = 4;
constexpr double kComprehensionStepCost = 14;
constexpr double kMaxFormatPatternCost = 276;
constexpr double kMaxScalarTextLength = 64;
constexpr double kMaxBytesPerCharacter = 4;

double get_traversal_cost(double size) { return std::ceil(size / 10); }

// Bounds on the cost and the result of an expression.
struct Operand {
  double cost = 0;
  double size = 1;
  NodePair nodes;                          // Set if the result is a value in the object.
  std::shared_ptr<const Operand> element;  // Set for a list or a map that is not in the object.
  std::optional<bool> known_result;        // Set if the result is the same for all old objects.
  bool is_absent = false;
};

class Estimator {
 public:
  Estimator(const NodePair& self, const SizeLimits& limits)
      : limits_(limits), slots_(2, describe_value(self)) {}

  CostEstimate estimate_rule(const Expression& rule) && {
    const double cost = estimate_expression(rule).cost;
    return {cost, std::move(sized_nodes_)};
  }

 private:
  Operand describe_value(const NodePair& nodes) const {
    if (nodes.old_node == nullptr) return {.size = 0, .is_absent = true};
    return {.size = limits_.get_max_size(*nodes.old_node), .nodes = nodes};
  }

  Operand describe_element(const Operand& container) const {
    if (container.is_absent) return {.size = 0, .is_absent = true};
    if (container.nodes.old_node != nullptr) return describe_value(container.nodes.get_element());
    return container.element ? *container.element : Operand{.size = kUnknownSize};
  }

  // The total size of the strings that one loop visits is bounded by the request size.
  Operand describe_visited_element(const Operand& container, bool is_key) const {
    const double shared_length = std::ceil(limits_.unbounded_bytes / std::max(1.0, container.size));
    if (is_key) return {.size = container.nodes.old_node != nullptr ? shared_length : kUnknownSize};
    Operand element = describe_element(container);
    const Schema* node = container.nodes.old_node != nullptr ? element.nodes.old_node : nullptr;
    if (node != nullptr && node->type == Schema::Type::String && !node->length.max &&
        !node->enum_values.is_list())
      element.size = std::min(element.size, shared_length);
    return element;
  }

  double read_operand_size(const Operand& operand) {
    if (operand.nodes.old_node != nullptr) sized_nodes_.insert(operand.nodes.old_node);
    return operand.size;
  }

  // Returns a bound for a value that is either `first` or `second`.
  Operand merge_operands(const Operand& first, const Operand& second) {
    if (first.is_absent || second.is_absent) return first.is_absent ? second : first;
    const Operand& larger = first.size >= second.size ? first : second;
    const Operand& smaller = first.size >= second.size ? second : first;
    if (first.nodes.old_node == second.nodes.old_node && !first.element && !second.element)
      return {.size = larger.size, .nodes = larger.nodes};
    if (smaller.size == 0 && smaller.nodes.old_node == nullptr)
      return {.size = larger.size, .nodes = larger.nodes, .element = larger.element};
    const double size = std::max(read_operand_size(first), read_operand_size(second));
    const auto is_list = [](const Operand& it) {
      return it.element || (it.nodes.old_node != nullptr && it.nodes.old_node->items);
    };
    if (!is_list(first) || !is_list(second)) return {.size = size};
    return {.size = size,
            .element = std::make_shared<Operand>(
                merge_operands(describe_element(first), describe_element(second)))};
  }

  static Operand replace_cost(Operand operand, double cost) {
    operand.cost = cost;
    return operand;
  }

  Operand estimate_expression(const Expression& node) {
    switch (node.form) {
      case Form::Constant:
        return describe_constant(node.constant);
      case Form::Variable:
        return replace_cost(slots_.at(node.slot), 1);
      case Form::Select:
      case Form::Has:
      case Form::Index:
        return estimate_selection(node);
      case Form::And:
      case Form::Or:
        return estimate_connective(node);
      case Form::Conditional: {
        const Operand condition = estimate_expression(node.operands[0]);
        if (condition.known_result) {
          const Operand branch =
              estimate_expression(node.operands[*condition.known_result ? 1 : 2]);
          return replace_cost(branch, condition.cost + branch.cost);
        }
        const Operand first = estimate_expression(node.operands[1]);
        const Operand second = estimate_expression(node.operands[2]);
        return replace_cost(merge_operands(first, second),
                            condition.cost + std::max(first.cost, second.cost));
      }
      case Form::Fallback: {
        const Operand first = estimate_expression(node.operands[0]);
        const Operand second = estimate_expression(node.operands[1]);
        return replace_cost(merge_operands(first, second), first.cost + second.cost);
      }
      case Form::List:
      case Form::Map:
        return estimate_literal(node);
      case Form::Comprehension:
        return estimate_loop(node);
      case Form::Call:
        break;
    }
    return estimate_call(node);
  }

  Operand describe_constant(const cel::Datum& constant) {
    Operand result{.size = static_cast<double>(constant.get_cost_size())};
    if (constant.get_kind() == Kind::Bool) result.known_result = constant.get_bool();
    if (constant.get_kind() != Kind::List && constant.get_kind() != Kind::Map) return result;
    Operand element{.size = 0, .is_absent = true};
    for (std::size_t index = 0; index < constant.get_element_count(); ++index)
      element = merge_operands(element, describe_constant(constant.at(index)));
    result.element = std::make_shared<Operand>(element);
    return result;
  }

  Operand estimate_selection(const Expression& node) {
    const Operand parent = estimate_expression(node.operands.front());
    // A selection costs 1 more if its operand is neither a variable nor a selection.
    const Form parent_form = node.operands.front().form;
    const bool is_chain = parent_form == Form::Variable || parent_form == Form::Select;
    double cost = parent.cost + (is_chain ? 1 : 2);
    Operand member;
    if (node.form == Form::Index) cost += estimate_expression(node.operands.back()).cost;
    if (node.form == Form::Index || parent.nodes.old_node == nullptr) {
      member = describe_element(parent);
    } else {
      member = describe_value(
          parent.nodes.get_member(cel::unescape_field(node.name).value_or(node.name)));
    }
    if (node.form != Form::Has) return replace_cost(member, cost);
    return {.cost = cost,
            .known_result =
                member.is_absent && !parent.is_absent ? std::optional(false) : std::nullopt};
  }

  Operand estimate_connective(const Expression& node) {
    const bool short_circuit_value = node.form == Form::Or;
    Operand result{.known_result = !short_circuit_value};
    for (const Expression& part : node.operands) {
      const Operand operand = estimate_expression(part);
      result.cost += operand.cost;
      if (operand.known_result == short_circuit_value)
        return {.cost = result.cost, .known_result = short_circuit_value};
      if (!operand.known_result) result.known_result.reset();
    }
    return result;
  }

  Operand estimate_literal(const Expression& node) {
    Operand result{.cost = kAggregateCost, .size = static_cast<double>(node.operands.size())};
    Operand element{.size = 0, .is_absent = true};
    for (const Expression& part : node.operands) {
      const Operand operand = estimate_expression(part);
      result.cost += operand.cost;
      element = merge_operands(element, operand);
    }
    element.known_result.reset();
    result.element = std::make_shared<Operand>(element);
    return result;
  }

  Operand estimate_loop(const Expression& node) {
    const Operand range = estimate_expression(node.operands.front());
    const bool is_optional = node.macro >= cel::Macro::OptionalMap;
    const bool is_map = node.operands.front().type.kind == Kind::Map;
    const Operand key = is_map ? describe_visited_element(range, true) : Operand();
    const Operand element = is_optional ? range : describe_visited_element(range, false);
    slots_.resize(node.slot);
    if (is_map || node.variables.size() == 2) slots_.push_back(key);
    if (!is_map || node.variables.size() == 2) slots_.push_back(element);
    const Operand variable = slots_[node.slot];
    Operand body;
    double step_cost =
        node.macro <= cel::Macro::ExistsOne ? kQuantifierStepCost : kComprehensionStepCost;
    for (const Expression& part : std::span(node.operands).subspan(1))
      step_cost += (body = estimate_expression(part)).cost;
    slots_.resize(node.slot);
    body.known_result.reset();
    if (is_optional) return replace_cost(body, 2 * range.cost + step_cost);

    const double count = read_operand_size(range);
    Operand result{.cost = range.cost + kQuantifierStepCost + count * step_cost};
    if (node.macro <= cel::Macro::ExistsOne) return result;
    if (node.macro == cel::Macro::SortBy) result.cost += 3 * count * count + kAggregateCost;
    const bool keeps_elements =
        node.macro == cel::Macro::Filter || node.macro == cel::Macro::SortBy;
    const bool joins_maps = node.macro == cel::Macro::MapToEntries;
    result.size = joins_maps ? count * body.size : count;
    result.element = std::make_shared<Operand>(keeps_elements ? variable
                                               : joins_maps   ? describe_element(body)
                                                              : body);
    return result;
  }

  Operand estimate_call(const Expression& node) {
    std::vector<Operand> arguments;
    double cost = 0;
    for (const Expression& operand : node.operands)
      cost += arguments.emplace_back(estimate_expression(operand)).cost;
    if (arguments.empty()) return {.cost = 1, .size = node.type.kind == Kind::Optional ? 1.0 : 0.0};
    const bool has_constant_cost = std::ranges::none_of(
        node.overloads, [](const cel::Function* it) { return it->overload->cost != nullptr; });
    const Operand result = describe_result(node, arguments);
    const double own_cost = has_constant_cost ? 1 : get_call_cost(node, arguments, result);
    return replace_cost(result, cost + std::max(1.0, own_cost));
  }

  Operand describe_result(const Expression& node, const std::vector<Operand>& arguments) {
    const std::string& name = node.name;
    const Operand& first = arguments.front();
    if (name == "!_") return {.known_result = first.known_result.transform(std::logical_not())};
    if (node.type.kind < Kind::String || node.type.kind == Kind::Duration ||
        node.type.kind == Kind::Timestamp || node.type.kind == Kind::Type)
      return {};
    const auto is_any_of = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::contains(names, name);
    };
    if (is_any_of({"dyn", "value", "optional.of", "optional.ofNonZeroValue", "slice", "reverse",
                   "sort", "distinct", "substring", "trim", "lowerAscii", "upperAscii", "find"}))
      return {.size = first.size, .nodes = first.nodes, .element = first.element};
    if (is_any_of({"min", "max", "first", "last"})) return describe_element(first);
    if (name == "_+_") {
      const Operand either = merge_operands(first, arguments.back());
      return {.size = read_operand_size(first) + read_operand_size(arguments.back()),
              .element = std::make_shared<Operand>(describe_element(either))};
    }
    if (is_any_of({"split", "findAll"}))
      return {.size = read_operand_size(first) + 1,
              .element = std::make_shared<Operand>(0, first.size)};
    if (name == "replace")
      return {.size = (read_operand_size(first) + 1) * (read_operand_size(arguments[2]) + 1)};
    if (name == "join") {
      const double separator = arguments.size() > 1 ? arguments.back().size : 0;
      return {.size = read_operand_size(first) *
                      (read_operand_size(describe_visited_element(first, false)) + separator)};
    }
    if (is_any_of({"format", "flatten", "lists.range"})) return {.size = kUnknownSize};
    // Every other function converts, escapes or parses its first argument.
    const double size = kMaxScalarTextLength + 3 * kMaxBytesPerCharacter * first.size;
    return {.size = size, .element = std::make_shared<Operand>(0, size)};
  }

  double get_call_cost(const Expression& node, const std::vector<Operand>& arguments,
                       const Operand& result) {
    const std::string& name = node.name;
    const Operand& first = arguments.front();
    const Operand& last = arguments.back();
    const auto is_any_of = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::contains(names, name);
    };
    if (is_any_of({"_==_", "_!=_", "_<_", "_<=_", "_>_", "_>=_"}))
      return get_traversal_cost(read_operand_size(first.size <= last.size ? first : last));
    if (name == "_+_") return get_traversal_cost(result.size);
    if (name == "@in") return read_operand_size(last);
    if (is_any_of({"matches", "find", "findAll"}))
      return get_traversal_cost(read_operand_size(first) + 1) *
             std::ceil(read_operand_size(arguments[1]) / 4);
    if (name == "contains")
      return get_traversal_cost(read_operand_size(first)) *
             get_traversal_cost(read_operand_size(last));
    if (name == "validate")
      return get_traversal_cost(read_operand_size(last) + 1) * kMaxFormatPatternCost;
    if (name.starts_with("sets."))
      return 1 + 2 * read_operand_size(first) * read_operand_size(last);
    if (is_any_of({"sort", "distinct"}))
      return kAggregateCost + 3 * read_operand_size(first) * first.size;
    if (is_any_of({"slice", "reverse", "flatten", "lists.range"}))
      return kAggregateCost + read_operand_size(result);
    if (name == "join") return get_traversal_cost(2 * result.size);
    if (is_any_of({"containsIP", "containsCIDR"}))
      return kAggregateCost + get_traversal_cost(read_operand_size(last));
    if (is_any_of({"replace", "split", "ip.isCanonical"}))
      return get_traversal_cost(2 * read_operand_size(first));
    if (is_any_of({"indexOf", "lastIndexOf", "isSorted", "sum", "min", "max"}))
      return get_deep_traversal_cost(first, node.operands.front().type);
    return get_traversal_cost(read_operand_size(first));
  }

  double get_deep_traversal_cost(const Operand& operand, const cel::Type& type) {
    if (type.kind == Kind::List) {
      return read_operand_size(operand) *
             get_deep_traversal_cost(describe_visited_element(operand, false),
                                     type.parameters.front());
    }
    if (type.kind == Kind::Map || type.kind == Kind::Object) return limits_.unbounded_bytes;
    return get_traversal_cost(kMaxBytesPerCharacter * read_operand_size(operand));
  }

  SizeLimits limits_;
  std::vector<Operand> slots_;
  std::set<const Schema*> sized_nodes_;
};

}  // namespace

NodePair NodePair::get_member(std::string_view key) const {
  if (old_node == nullptr || new_node == nullptr) return {};
  const Schema* new_member = cel::find_visible_member(*new_node, key);
  const Schema* old_member = cel::find_visible_member(*old_node, key);
  if (old_member == nullptr) old_member = old_node->find_member(key);
  const bool is_defaulted = new_member != nullptr && !new_member->default_value.is_null();
  return {old_member == nullptr && is_defaulted ? new_member : old_member, new_member};
}

NodePair NodePair::get_element() const {
  if (old_node == nullptr || new_node == nullptr) return {};
  if (new_node->type == Schema::Type::List)
    return {&old_node->get_item_schema(), &new_node->get_item_schema()};
  // The properties of an old object may have become the values of a map.
  return {old_node->properties.empty() ? old_node->find_additional_properties()
                                       : &Schema::get_untyped_schema(),
          new_node->find_additional_properties()};
}

double SizeLimits::get_max_size(const Schema& node) const {
  constexpr double kMinItemBytes = 2;
  constexpr double kMinEntryBytes = 6;
  const auto get_limit = [&](const schema::SizeRange& size, double min_bytes) {
    return std::min(max_size, size.max ? static_cast<double>(*size.max)
                                       : std::floor(unbounded_bytes / min_bytes));
  };
  if (node.type == Schema::Type::Boolean || node.type == Schema::Type::Number) return 1;
  if (node.type == Schema::Type::List) return get_limit(node.item_count, kMinItemBytes);
  if (node.type == Schema::Type::Map) {
    return static_cast<double>(node.properties.size()) +
           (node.find_additional_properties() != nullptr
                ? get_limit(node.member_count, kMinEntryBytes)
                : 0);
  }
  if (node.type == Schema::Type::String && !node.enum_values.items().empty()) {
    std::size_t length = 0;
    for (const Value& choice : node.enum_values.items())
      length = std::max(length, choice.text().size());
    return static_cast<double>(length);
  }
  const bool is_text = node.type == Schema::Type::String || node.is_int_or_string;
  return get_limit(is_text ? node.length : schema::SizeRange(), 1);
}

CostEstimate estimate_cost(const Expression& rule, const NodePair& self, const SizeLimits& limits) {
  return Estimator(self, limits).estimate_rule(rule);
}

}  // namespace crdsmith::compat
