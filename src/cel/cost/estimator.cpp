#include "cel/cost/estimator.hpp"

#include <fmt/format.h>

#include <array>
#include <ranges>

#include "cel/cost/call_cost.hpp"
#include "cel/library/function_table.hpp"
#include "k8s/release_changes.hpp"

// The API server estimates the expansion of each macro. The constants for macros are the costs of
// the identifiers, calls and literals that the expansion adds.
namespace crdsmith::cel::cost {
namespace {

using Form = Expression::Form;
using k8s::Change;

constexpr std::uint64_t kMapCreationCost = 30;
// Every size or cost that derives from an unknown size is at least this large.
constexpr std::uint64_t kUnboundedThreshold = std::uint64_t{1} << 56U;

const Expression& get_unfolded_node(const Expression& node) {
  return *(node.unfolded ? &*node.unfolded : &node);
}

bool is_type_name(const Expression& node) {
  return node.form == Form::Constant && node.constant.get_kind() == Kind::Type;
}

bool is_optional_macro(const Expression& node) {
  return node.form == Form::Comprehension &&
         (node.macro == Macro::OptionalMap || node.macro == Macro::OptionalFlatMap);
}

// Returns whether `node` selects from the result of a conditional that has a computed branch, which
// makes a presence test cost 1.
bool selects_from_computed_branch(const Expression& node) {
  if (node.form == Form::Select || node.form == Form::Index)
    return selects_from_computed_branch(get_unfolded_node(node.operands.front()));
  if (node.form != Form::Conditional) return is_optional_macro(node);
  return std::ranges::any_of(std::span(node.operands).subspan(1), [](const Expression& operand) {
    const Expression& branch = get_unfolded_node(operand);
    const bool is_attribute = branch.form == Form::Variable || branch.form == Form::Select ||
                              branch.form == Form::Index || branch.form == Form::Conditional ||
                              is_type_name(branch);
    return !is_attribute || selects_from_computed_branch(branch);
  });
}

void merge_item_size(Operand& container, const std::optional<Size>& size) {
  if (size) container.item_size = merge_sizes(*size, container.item_size.value_or(*size));
}

// Returns the origin of the first unknown size among `operands`, or nullptr.
const Expression* find_unsized_origin(std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (operand.size.value_or(Size()).max >= kUnboundedThreshold)
      return operand.unsized_origin != nullptr ? operand.unsized_origin : operand.node;
  }
  return nullptr;
}

std::string describe_unsized_value(const Expression& node) {
  if (node.form == Form::Variable) return "the variable " + node.name;
  if (node.form == Form::Select) return "the field " + node.name;
  if (node.form == Form::Index) return "an indexed value";
  if (node.name.empty() || node.name.starts_with('_')) return "a computed value";
  return fmt::format("the result of {}()", node.name);
}

// A variable of a macro.
struct LocalVariable {
  std::string_view name;
  ValuePath path;
  // Before Change::CostOfComputedValues, each use of the variable appends this step to `path`.
  std::string_view deferred_step;
  bool is_loop_variable = true;
};

class CostEstimator {
 public:
  CostEstimator(const schema::Schema& self, SchemaSizes& sizes)
      : resolver_(self, sizes),
        sizes_computed_values_(resolver_.has_change(Change::CostOfComputedValues)) {}

  Estimate estimate_root(const Expression& root) && {
    const std::uint64_t cost = estimate_node(root).cost;
    return {cost, resolver_.take_sized_nodes(),
            unsized_node_ != nullptr ? describe_unsized_value(*unsized_node_) : ""};
  }

 private:
  Operand estimate_node(const Expression& folded_node) {
    const Expression& node = get_unfolded_node(folded_node);
    switch (node.form) {
      case Form::Constant:
        if (is_type_name(node)) return {&node, 1, ValuePath().append_step("type")};
        return {.node = &node, .size = make_fixed_size(node.constant.get_cost_size())};
      case Form::Variable:
        return {&node, 1, get_variable_path(node.name)};
      case Form::Select:
      case Form::Has:
        return estimate_selection(node);
      case Form::List:
      case Form::Map:
        return estimate_aggregate(node);
      case Form::Comprehension:
        if (is_optional_macro(node)) return estimate_optional_macro(node);
        return node.macro == Macro::SortBy ? estimate_sort_macro(node) : estimate_loop(node);
      default:
        return estimate_call(node);
    }
  }

  // Estimates `node`, which is one of several operands. Some releases resolve the size of `node`
  // before the next operand can overwrite the ValuePath of `node`.
  Operand estimate_operand(const Expression& node) {
    return resolver_.has_change(Change::CostOfListItems) ? estimate_node(node)
                                                         : estimate_argument(node);
  }

  // Estimates the operand `node` and resolves its size immediately, except in releases before
  // Change::CostOfComputedValues.
  Operand estimate_argument(const Expression& node) {
    Operand operand = estimate_node(node);
    if (sizes_computed_values_) resolver_.resolve_size(operand);
    return operand;
  }

  ValuePath get_variable_path(std::string_view name) const {
    for (const LocalVariable& variable : std::views::reverse(scope_)) {
      if (variable.name != name || (!variable.is_loop_variable && !sizes_computed_values_))
        continue;
      return variable.deferred_step.empty() ? variable.path
                                            : variable.path.append_step(variable.deferred_step);
    }
    return ValuePath().append_step(name);
  }

  Operand estimate_selection(const Expression& node) {
    const Operand parent = estimate_node(node.operands.front());
    const bool charges_all = resolver_.has_change(Change::CostOfSelections);
    if (node.form == Form::Has) {
      const bool is_charged = charges_all && selects_from_computed_branch(*parent.node);
      return {&node, add_saturated(parent.cost, is_charged ? 1 : 0)};
    }
    if (node.is_optional) return {&node, add_saturated(parent.cost, 1)};
    const bool is_charged = charges_all || is_map(parent.node->type.kind);
    return {&node, add_saturated(parent.cost, is_charged ? 1 : 0),
            charges_all && parent.path.empty() ? ValuePath() : parent.path.append_step(node.name)};
  }

  // Returns the item size of an empty list or map of `type`.
  std::optional<Size> get_initial_item_size(const Type& type) const {
    return resolver_.has_change(Change::CostOfListItems)
               ? resolver_.get_type_size(type.parameters.back())
               : make_fixed_size(0);
  }

  Operand estimate_aggregate(const Expression& node) {
    const bool is_list = node.form == Form::List;
    const bool inspects_optionals = resolver_.has_change(Change::CostOfListItems);
    Operand result{.node = &node,
                   .cost = is_list ? kListCreationCost : kMapCreationCost,
                   .has_computed_items = true};
    std::vector<Operand> operands;
    operands.reserve(node.operands.size());
    for (const Expression& operand : node.operands) {
      operands.push_back(estimate_operand(operand));
      result.cost = add_saturated(result.cost, operands.back().cost);
    }
    const std::size_t stride = is_list ? 1 : 2;
    Size count = make_fixed_size(operands.size() / stride);
    for (std::size_t index = stride - 1; index < operands.size(); index += stride) {
      Operand& item = operands[index];
      const bool is_optional = inspects_optionals && item.node->is_optional_entry;
      const std::string_view function = is_optional && is_list && item.node->form == Form::Call
                                            ? item.node->name
                                            : std::string_view();
      if (is_optional) --count.min;
      if (function == "optional.none") {
        --count.max;
      } else if (function == "optional.of" || function == "optional.ofNonZeroValue") {
        merge_item_size(result, item.item_size);
      } else {
        merge_item_size(result, resolver_.get_size(item));
      }
    }
    if (!result.item_size) result.item_size = get_initial_item_size(node.type);
    result.size = count;
    return result;
  }

  Operand estimate_call(const Expression& node) {
    // The receiver of a method is estimated last.
    std::vector<Operand> arguments(node.operands.size());
    Operand result{.node = &node};
    for (std::size_t order = 0; order < arguments.size(); ++order) {
      const std::size_t index = (order + (node.is_method ? 1 : 0)) % arguments.size();
      arguments[index] = estimate_operand(node.operands[index]);
      result.cost = add_saturated(result.cost, arguments[index].cost);
    }
    if (sizes_computed_values_) {
      for (Operand& argument : arguments) resolver_.resolve_size(argument);
    }
    if (node.form == Form::And || node.form == Form::Or) return result;
    if (node.form == Form::Conditional) {
      result.cost =
          add_saturated(arguments[0].cost, std::max(arguments[1].cost, arguments[2].cost));
      result.size = merge_sizes(resolver_.get_size(arguments[1]), resolver_.get_size(arguments[2]));
      inherit_items(result, std::span(arguments).subspan(1));
    } else {
      add_call_cost(result, arguments);
    }
    if (result.size) result.unsized_origin = find_unsized_origin(arguments);
    if (node.form == Form::Index) {
      set_indexed_path_and_size(result, arguments.front());
    } else if (node.name == "_+_") {
      inherit_items(result, arguments);
    } else if (node.name == "dyn" && sizes_computed_values_) {
      result.size = arguments.front().size;
      inherit_items(result, arguments);
    } else if (node.name == "optional.of" || node.name == "optional.ofNonZeroValue") {
      result.item_size = arguments.front().size.value_or(Size());
    }
    return result;
  }

  void add_call_cost(Operand& result, std::span<Operand> arguments) {
    const CallCost call = estimate_call_cost(*result.node, arguments, resolver_);
    result.cost = add_saturated(result.cost, call.cost);
    result.size = call.result_size;
    if (call.cost < kUnboundedThreshold || unsized_node_ != nullptr) return;
    unsized_node_ = find_unsized_origin(arguments);
  }

  static void inherit_items(Operand& result, std::span<const Operand> sources) {
    result.has_computed_items = std::ranges::all_of(sources, &Operand::has_computed_items);
    if (!result.has_computed_items) return;
    for (const Operand& source : sources) merge_item_size(result, source.item_size);
  }

  // A `container` of type dyn matches several overloads. The last overload sets `result.path`, and
  // the first overload whose path resolves sets `result.size`.
  void set_indexed_path_and_size(Operand& result, const Operand& container) {
    if (result.node->is_optional) return;
    const bool has_item_size =
        sizes_computed_values_ && container.has_computed_items && container.item_size;
    if (has_item_size) result.size = container.item_size;
    for (const Function* overload : result.node->overloads) {
      const Kind kind = overload->parameters.front().kind;
      if (kind != Kind::Optional) {
        result.path = container.path.append_step(kind == Kind::List ? "@items" : "@values");
        if (sizes_computed_values_) resolver_.resolve_size(result);
      } else if (has_item_size && resolver_.has_change(Change::CostOfListItems)) {
        Operand by_path{.node = result.node, .path = result.path};
        result.size = merge_sizes(resolver_.get_size(result), resolver_.get_size(by_path));
      }
    }
  }

  void push_loop_variables(const Expression& loop, const Operand& range) {
    const Kind kind = range.node->type.kind;
    bool is_list = kind == Kind::List;
    if (kind == Kind::Dyn && loop.variables.size() == 1 &&
        resolver_.has_change(Change::CostOfListItems)) {
      const schema::Schema* node = resolver_.find_node(range.path);
      is_list = node != nullptr && (node->items || node->has_value_schema);
    }
    const std::string_view step = is_list ? "@items" : "@keys";
    if (!sizes_computed_values_) {
      const bool has_path = is_list || kind == Kind::Map;
      scope_.push_back(
          {loop.variables[0], has_path ? range.path : ValuePath(), has_path ? step : ""});
    } else if (loop.variables.size() == 1) {
      scope_.push_back({loop.variables[0], range.path.append_step(step)});
    } else {
      scope_.push_back({loop.variables[0], range.path.append_step(is_list ? "@indices" : step)});
      // The first variable may shadow the range.
      const ValuePath path =
          range.node->form == Form::Variable ? get_variable_path(range.node->name) : range.path;
      scope_.push_back({loop.variables[1], path.append_step(is_list ? step : "@values")});
    }
  }

  Operand estimate_loop(const Expression& loop) {
    return estimate_loop_with_range(loop, estimate_node(loop.operands.front()));
  }

  Operand estimate_loop_with_range(const Expression& loop, Operand range) {
    if (resolver_.has_change(Change::CostOfListItems)) range.size = resolver_.get_size(range);
    const std::size_t scope_size = scope_.size();
    push_loop_variables(loop, range);
    std::uint64_t step_cost = 0;
    Operand body;
    for (const Expression& operand : std::span(loop.operands).subspan(1)) {
      body = estimate_argument(operand);
      step_cost = add_saturated(step_cost, body.cost);
    }
    if (loop.macro == Macro::Filter) {
      body = {.node = &loop, .path = get_variable_path(loop.variables.front())};
      if (resolver_.find_node(body.path) == nullptr)
        body.size = resolver_.get_type_size(loop.type.parameters.front());
      resolver_.resolve_size(body);
    }
    scope_.resize(scope_size);

    const Size count = resolver_.get_size(range);
    const auto [fixed_cost, step_overhead] = get_loop_overhead(loop.macro);
    Operand result{.node = &loop, .unsized_origin = find_unsized_origin({&range, 1})};
    result.cost =
        add_saturated(add_saturated(range.cost, fixed_cost),
                      multiply_saturated(count.max, add_saturated(step_cost, step_overhead)));
    if (unsized_node_ == nullptr) unsized_node_ = result.unsized_origin;
    result.size =
        loop.type.kind == Kind::Bool && sizes_computed_values_ ? make_fixed_size(1) : count;
    if (loop.type.kind == Kind::List) {
      result.has_computed_items = true;
      result.item_size = get_initial_item_size(loop.type);
      merge_item_size(result, body.size.value_or(Size()));
    }
    return result;
  }

  // Returns the fixed cost and the per-iteration cost that the expansion of `macro` adds.
  static std::pair<std::uint64_t, std::uint64_t> get_loop_overhead(Macro macro) {
    switch (macro) {
      case Macro::All:
        return {1, 3};
      case Macro::Exists:
        return {1, 4};
      case Macro::ExistsOne:
        return {2, 2};
      case Macro::Filter:
        return {kListCreationCost + 1, kListCreationCost + 3};
      case Macro::MapToValues:
        return {kMapCreationCost + 1, 3};
      case Macro::MapToEntries:
        return {kMapCreationCost + 1, 2};
      default:
        return {kListCreationCost + 1, kListCreationCost + 2};
    }
  }

  // `list.sortBy(x, key)` binds `list` to a variable, maps the variable to its keys, and sorts.
  Operand estimate_sort_macro(const Expression& node) {
    const Operand list = estimate_argument(node.operands.front());
    const Operand variable{.node = list.node,
                           .cost = 1,
                           .path = list.path,
                           .fallback_size = list.size,
                           .unsized_origin = list.unsized_origin};
    std::array arguments = {variable, estimate_loop_with_range(node, variable)};
    Operand result{.node = &node,
                   .cost = add_saturated(add_saturated(list.cost, kListCreationCost + 1),
                                         arguments.back().cost)};
    add_call_cost(result, arguments);
    return result;
  }

  // `a.optMap(x, body)` tests `a.hasValue()`, and binds `a.value()` to `x`.
  Operand estimate_optional_macro(const Expression& node) {
    const Operand optional = estimate_node(node.operands.front());
    scope_.push_back({.name = node.variables.front(), .is_loop_variable = false});
    const Operand body = estimate_argument(node.operands.back());
    scope_.pop_back();
    const bool wraps_body = node.macro == Macro::OptionalMap;
    const Size empty_size = resolver_.get_type_size(node.type).value_or(Size());
    return {
        .node = &node,
        .cost = add_saturated(multiply_saturated(optional.cost, 2),
                              add_saturated(body.cost, kListCreationCost + (wraps_body ? 3 : 2))),
        .size = wraps_body ? empty_size : merge_sizes(empty_size, body.size.value_or(Size()))};
  }

  SizeResolver resolver_;
  bool sizes_computed_values_;
  std::vector<LocalVariable> scope_;
  const Expression* unsized_node_ = nullptr;
};

}  // namespace

Estimate estimate_program(const Program& program, const schema::Schema& self, SchemaSizes& sizes) {
  return CostEstimator(self, sizes).estimate_root(program.get_expression());
}

}  // namespace crdsmith::cel::cost
