#include "cel/check/checker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "cel/check/fields.hpp"
#include "cel/check/inference.hpp"
#include "cel/check/suggestions.hpp"
#include "cel/library/function_table.hpp"
#include "cel/syntax/macros.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::cel {
namespace {

using Form = Expression::Form;

// Each nested comprehension can double the size of a type.
constexpr std::size_t kMaxTypeNodeCount = 500;
constexpr const char* kTooLarge = "the type of this expression is too large";

Type make_list_type(Type item) { return {.kind = Kind::List, .parameters = {std::move(item)}}; }
Type make_map_type(Type key, Type value) {
  return {.kind = Kind::Map, .parameters = {std::move(key), std::move(value)}};
}
bool is_unknown(const Type& type) { return type.kind == Kind::Error || type.kind >= Kind::Dyn; }

std::size_t count_type_nodes(const Type& type) {
  std::size_t node_count = 1;
  for (const Type& inner : type.parameters) node_count += count_type_nodes(inner);
  return node_count;
}

// Returns "a.b.c", or "" if `node` is not a chain of identifiers.
std::string get_qualified_name(const Expression& node) {
  if (node.form == Form::Variable) return node.name;
  if (node.form != Form::Select || node.is_optional) return {};
  const std::string prefix = get_qualified_name(node.operands.front());
  return prefix.empty() ? "" : prefix + "." + node.name;
}

// Returns whether checking `node` creates a type variable that no operand binds.
bool has_unbound_type(const Expression& node) {
  return ((node.form == Form::List || node.form == Form::Map) && node.operands.empty()) ||
         (node.form == Form::Call && node.name == "optional.none") ||
         (node.form == Form::Comprehension &&
          (node.macro == Macro::Filter || node.macro == Macro::MapToList ||
           node.macro >= Macro::OptionalMap)) ||
         std::ranges::any_of(node.operands, has_unbound_type);
}

constexpr auto kTypeNames = std::to_array<std::pair<std::string_view, Kind>>(
    {{"bool", Kind::Bool},
     {"int", Kind::Int},
     {"uint", Kind::Uint},
     {"double", Kind::Double},
     {"string", Kind::String},
     {"bytes", Kind::Bytes},
     {"null_type", Kind::Null},
     {"list", Kind::List},
     {"map", Kind::Map},
     {"type", Kind::Type},
     {"optional_type", Kind::Optional},
     {"google.protobuf.Duration", Kind::Duration},
     {"google.protobuf.Timestamp", Kind::Timestamp},
     {"net.IP", Kind::Opaque},
     {"net.CIDR", Kind::Opaque}});

// If `node` is the name of a type, replaces it with a constant and returns true.
bool resolve_type_name(Expression& node, Environment environment) {
  const auto is_last_part = [&](const auto& it) {
    return it.first.ends_with(node.name) && it.first == get_qualified_name(node);
  };
  const auto named = std::ranges::find_if(kTypeNames, is_last_part);
  if (named == kTypeNames.end()) return false;
  if (named->second == Kind::Opaque &&
      !k8s::has_change(environment.get_library_version(), k8s::Change::CelNetworks))
    return false;
  node.form = Form::Constant;
  node.operands.clear();
  node.constant = Datum::make_view(named->first, Kind::Type);
  node.type = {.kind = Kind::Type, .parameters = {{named->second}}};
  return true;
}

class Checker {
 public:
  Checker(std::span<const Variable> variables, Environment environment)
      : environment_(environment),
        variables_(variables),
        scope_(variables.begin(), variables.end()) {
    result_.is_variable_read.resize(variables.size());
    result_.slot_count = variables.size();
  }

  CheckResult check_root(Expression& root) && {
    visit_node(root);
    finalize_types(root);
    if (inference_.is_exhausted()) result_.errors = {{root.offset, kTooLarge}};
    return std::move(result_);
  }

 private:
  Type report_error(const Expression& node, std::string message) {
    result_.errors.push_back({node.offset, std::move(message)});
    return {Kind::Error};
  }
  bool supports_name_suggestions() const {
    return k8s::has_change(environment_.version, k8s::Change::CelNameSuggestions);
  }
  std::vector<std::string_view> find_suggestions(std::string_view name) const {
    std::vector<std::string_view> names = get_function_names(environment_);
    names.append_range(get_macro_names(environment_));
    names.append_range(
        kTypeNames | std::views::filter([](const auto& it) { return it.second != Kind::Opaque; }) |
        std::views::keys);
    for (const Variable& variable : variables_) names.emplace_back(variable.name);
    return find_similar_names(name, names);
  }
  Type report_undeclared_reference(const Expression& node, std::string_view name) {
    return report_error(node, fmt::format("undeclared reference to '{}'{}", name,
                                          supports_name_suggestions()
                                              ? format_suggestions(name, find_suggestions(name))
                                              : " (in container '')"));
  }
  // Returns whether the API server's undeclared reference error contains all of `qualified_name`,
  // instead of only the first identifier.
  bool is_misspelled_name(std::string_view qualified_name) const {
    const std::string_view first = qualified_name.substr(0, qualified_name.find('.'));
    return supports_name_suggestions() && !first.empty() &&
           !std::ranges::contains(kTypeNames | std::views::keys, first) &&
           !find_suggestions(qualified_name).empty();
  }
  Type report_type_mismatch(const Expression& node, const Type& expected) {
    return report_error(node, fmt::format("expected type '{}' but found '{}'", expected.to_string(),
                                          inference_.finalize_type(node.type).to_string()));
  }
  Type report_no_overload(const Expression& node, std::string_view name,
                          std::span<const Type> arguments, bool is_method = false) {
    std::vector<std::string> types;
    for (const Type& type : arguments) types.push_back(inference_.finalize_type(type).to_string());
    return report_error(node,
                        fmt::format("found no matching overload for '{}' applied to '{}({})'", name,
                                    is_method ? types.front() + "." : "",
                                    join_strings(std::span(types).subspan(is_method ? 1 : 0))));
  }

  void finalize_types(Expression& node) {
    node.type = inference_.finalize_type(node.type);
    for (Expression& operand : node.operands) finalize_types(operand);
  }

  const Type& visit_node(Expression& node) {
    if (inference_.is_exhausted()) return node.type;
    node.type = inference_.resolve_type(infer_type(node));
    if (count_type_nodes(node.type) > kMaxTypeNodeCount) node.type = report_error(node, kTooLarge);
    return node.type;
  }

  void visit_condition(Expression& node) {
    if (!inference_.unify_types(visit_node(node), {Kind::Bool}))
      report_type_mismatch(node, {Kind::Bool});
  }

  Type infer_type(Expression& node) {
    switch (node.form) {
      case Form::Constant:
        return {node.constant.get_kind()};
      case Form::Variable:
        return check_variable(node);
      case Form::Select:
        if (resolve_type_name(node, environment_)) return node.type;
        if (const std::string name = get_undeclared_chain(node); is_misspelled_name(name))
          return report_undeclared_reference(node, name);
        return check_selection(node);
      case Form::Has:
        check_selection(node);
        return {Kind::Bool};
      case Form::And:
      case Form::Or:
        for (Expression& operand : node.operands) visit_condition(operand);
        return {Kind::Bool};
      case Form::List:
        return make_list_type(infer_common_type(node, 0, 1));
      case Form::Map: {
        Type key = infer_common_type(node, 0, 2);
        return make_map_type(std::move(key), infer_common_type(node, 1, 2));
      }
      case Form::Comprehension:
        return check_comprehension(node);
      default:
        return check_call(node);
    }
  }

  // Like `get_qualified_name`, but returns "" if the chain starts with a variable.
  std::string get_undeclared_chain(const Expression& node) const {
    const Expression* first = &node;
    while (first->form == Form::Select) first = &first->operands.front();
    return std::ranges::contains(scope_, first->name, &Variable::name) ? ""
                                                                       : get_qualified_name(node);
  }

  Type check_variable(Expression& node) {
    for (node.slot = scope_.size(); node.slot-- > 0;) {
      if (scope_[node.slot].name != node.name) continue;
      result_.is_variable_read[node.slot] = true;
      return scope_[node.slot].type;
    }
    return resolve_type_name(node, environment_) ? node.type
                                                 : report_undeclared_reference(node, node.name);
  }

  Type resolve_field_type(const Expression& node, const Type& operand_type) {
    if (operand_type.kind == Kind::Map) return operand_type.parameters.back();
    if (operand_type.kind == Kind::Object) {
      const std::optional<std::string> key = unescape_field(node.name);
      const bool is_canonical_name =
          key && (is_reserved_word(node.name) ? k8s::has_change(environment_.get_library_version(),
                                                                k8s::Change::CelKeywordFields)
                                              : escape_field(*key) == node.name);
      const schema::Schema* field =
          is_canonical_name ? find_visible_member(*operand_type.object, *key) : nullptr;
      if (auto type = field != nullptr ? get_schema_type(*field) : std::nullopt)
        return *std::move(type);
      return report_error(node, fmt::format("undefined field '{}'", node.name));
    }
    if (!is_unknown(operand_type))
      report_error(node, fmt::format("type '{}' does not support field selection",
                                     operand_type.to_string()));
    inference_.unify_types({Kind::Dyn}, operand_type);
    return {Kind::Dyn};
  }

  Type check_selection(Expression& node) {
    const Type& operand = visit_node(node.operands.front());
    const bool in_optional = operand.kind == Kind::Optional;
    Type field = resolve_field_type(node, in_optional ? operand.parameters.front() : operand);
    return in_optional || node.is_optional ? make_optional_type(std::move(field)) : field;
  }

  Type infer_common_type(Expression& aggregate, std::size_t first, std::size_t stride) {
    std::optional<Type> common;
    for (std::size_t i = first; i < aggregate.operands.size(); i += stride) {
      Expression& entry = aggregate.operands[i];
      Type type = visit_node(entry);
      if (entry.is_optional_entry && type.kind == Kind::Optional) {
        type = Type(type.parameters.front());
      } else if (entry.is_optional_entry) {
        report_type_mismatch(entry, make_optional_type(type));
      }
      common = !common                                 ? type
               : inference_.unify_types(*common, type) ? get_more_general_type(*common, type)
                                                       : Type{Kind::Dyn};
    }
    return common ? *std::move(common) : inference_.make_variable();
  }

  Type check_call(Expression& node) {
    if (const std::string prefix = node.is_method ? get_qualified_name(node.operands.front()) : "";
        !prefix.empty() && has_function(prefix + "." + node.name, environment_)) {
      node.name = prefix + "." + node.name;
      node.is_method = false;
      node.operands.erase(node.operands.begin());
    }
    if (node.is_method) {
      if (const std::string name = get_undeclared_chain(node.operands.front()) + "." + node.name;
          is_misspelled_name(name)) {
        for (Expression& argument : std::span(node.operands).subspan(1)) visit_node(argument);
        return report_undeclared_reference(node, name);
      }
    }
    std::vector<Type> arguments;
    arguments.reserve(node.operands.size());
    for (Expression& operand : node.operands) arguments.push_back(visit_node(operand));
    if (!has_function(node.name, environment_)) return report_undeclared_reference(node, node.name);
    if (node.name == "or" || node.name == "orValue") node.form = Form::Fallback;
    return resolve_overload(node, node.name, arguments);
  }

  Type resolve_overload(Expression& node, std::string_view name, std::span<const Type> arguments) {
    std::optional<Type> result;
    for (const Function& function : find_functions(name)) {
      if (function.is_method != node.is_method || !function.is_declared(environment_)) continue;
      const std::optional<Type> type = inference_.infer_call_result(function, arguments);
      if (!type) continue;
      node.overloads.push_back(&function);
      result = !result || result == type ? *type : Type{Kind::Dyn};
    }
    if (!result) return report_no_overload(node, name, arguments, node.is_method);

    return *std::move(result);
  }

  // Returns the types of the index or key, and of the item or value.
  std::array<Type, 2> infer_element_types(Expression& node) {
    Expression& range = node.operands.front();
    const Type& type = visit_node(range);
    const bool expects_optional =
        node.macro == Macro::OptionalMap || node.macro == Macro::OptionalFlatMap;
    // The API server's macro expansion contains the receiver twice, so the second type check of the
    // receiver conflicts with the first.
    if (expects_optional &&
        !k8s::has_change(environment_.version, k8s::Change::CelChainedOptionalMaps) &&
        has_unbound_type(range))
      report_error(range, "incompatible type already exists for expression");
    if (expects_optional && type.kind == Kind::Optional) return {type.parameters.front(), {}};
    if (!expects_optional && type.kind == Kind::Map)
      return {type.parameters.front(), type.parameters.back()};
    if (!expects_optional && type.kind == Kind::List) {
      return {node.variables.size() == 2 ? Type{Kind::Int} : type.parameters.front(),
              type.parameters.front()};
    }
    if (is_unknown(type)) {
      inference_.unify_types({Kind::Dyn}, type);
      return {};
    }
    const Type error =
        expects_optional
            ? report_no_overload(node, "hasValue", {&type, 1}, true)
            : report_error(range, fmt::format("expression of type '{}' cannot be range of a "
                                              "comprehension (must be list, map, or dynamic)",
                                              type.to_string()));
    return {error, error};
  }

  Type check_comprehension(Expression& node) {
    const std::array<Type, 2> element = infer_element_types(node);
    node.slot = scope_.size();
    for (std::size_t i = 0; i < node.variables.size(); ++i)
      scope_.push_back({node.variables[i], element[i]});
    result_.slot_count = std::max(result_.slot_count, scope_.size());
    result_.is_variable_read.resize(scope_.size());
    const bool body_is_test = node.macro <= Macro::Filter;
    if (body_is_test || node.operands.size() == 3) visit_condition(node.operands[1]);
    Type body = body_is_test ? Type{Kind::Bool} : visit_node(node.operands.back());
    node.has_zero_cost = node.macro >= Macro::OptionalMap && !result_.is_variable_read[node.slot];
    scope_.resize(node.slot);
    result_.is_variable_read.resize(node.slot);
    switch (node.macro) {
      case Macro::Filter:
        return make_list_type(element.front());
      case Macro::MapToList:
        return make_list_type(body);
      case Macro::MapToValues:
        return make_map_type(element.front(), body);
      case Macro::MapToEntries: {
        const Type entries = make_map_type(inference_.make_variable(), inference_.make_variable());
        return inference_.unify_types(body, entries)
                   ? entries
                   : report_no_overload(node, "cel.@mapInsert", std::array{entries, body});
      }
      case Macro::SortBy:
        return resolve_overload(node, "@sortByAssociatedKeys",
                                std::array{node.operands.front().type, make_list_type(body)});
      case Macro::OptionalMap:
        return make_optional_type(body);
      case Macro::OptionalFlatMap: {
        const Type none = make_optional_type(inference_.make_variable());
        return inference_.unify_types(body, none)
                   ? body
                   : report_no_overload(node, "_?_:_", std::array{Type{Kind::Bool}, body, none});
      }
      default:
        return body;
    }
  }

  Environment environment_;
  std::span<const Variable> variables_;
  std::vector<Variable> scope_;
  Inference inference_;
  CheckResult result_;
};

}  // namespace

CheckResult check_types(Expression& root, std::span<const Variable> variables,
                        Environment environment) {
  return Checker(variables, environment).check_root(root);
}

}  // namespace crdsmith::cel
