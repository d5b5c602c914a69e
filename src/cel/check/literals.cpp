#include "cel/check/literals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cel/eval/evaluator.hpp"
#include "cel/eval/release.hpp"
#include "cel/library/overload.hpp"
#include "cel/library/string_format.hpp"

namespace crdsmith::cel {
namespace {

using Form = Expression::Form;

bool is_constant(const Expression& node) { return node.form == Form::Constant; }
bool is_string_constant(const Expression& node) {
  return is_constant(node) && node.constant.get_kind() == Kind::String;
}
Datum evaluate_constant(const Expression& node) { return evaluate_expression(node, {}).value; }

void check_literal_homogeneity(const Expression& aggregate, std::size_t first, std::size_t stride,
                               std::vector<SourceError>& errors) {
  const auto type_at = [&](std::size_t index) -> const Type& {
    const Expression& entry = aggregate.operands[index];
    return entry.is_optional_entry ? entry.type.parameters.front() : entry.type;
  };
  for (std::size_t i = first; i < aggregate.operands.size(); i += stride) {
    if (type_at(i) == type_at(first)) continue;
    errors.push_back({aggregate.operands[i].offset,
                      fmt::format("expected type '{}' but found '{}'", type_at(first).to_string(),
                                  type_at(i).to_string())});
    return;
  }
}

void check_format(const Expression& call, std::vector<SourceError>& errors) {
  const Expression& list = call.operands.back();
  if (!is_string_constant(call.operands.front()) || list.form != Form::List) return;
  std::vector<Type> types;
  types.reserve(list.operands.size());
  for (const Expression& argument : list.operands) types.push_back(argument.type);
  if (const auto source_error =
          check_format_string(call.operands.front().constant.get_text(), types)) {
    errors.push_back(
        {source_error->argument ? list.operands[*source_error->argument].offset : call.offset,
         source_error->message});
  }
}

void collect_literal_errors(const Expression& node, bool allows_mixed_types,
                            std::vector<SourceError>& errors) {
  if (node.form == Form::List && !allows_mixed_types) check_literal_homogeneity(node, 0, 1, errors);
  if (node.form == Form::Map && !allows_mixed_types) {
    check_literal_homogeneity(node, 0, 2, errors);
    check_literal_homogeneity(node, 1, 2, errors);
  }
  const std::size_t first = node.is_method ? 1 : 0;
  if (node.form == Form::Call && first < node.operands.size() &&
      is_constant(node.operands[first])) {
    const Expression& argument = node.operands[first];
    const bool is_time = node.name == "duration" || node.name == "timestamp";
    if ((is_time && evaluate_constant(node).is_error()) ||
        (node.name == "matches" && is_string_constant(argument) &&
         !get_pattern_error(argument.constant.get_text()).empty())) {
      errors.push_back({argument.offset, fmt::format("invalid {} argument", node.name)});
    }
  }
  if (node.form == Form::Call && node.name == "format") {
    if (is_change_active(k8s::Change::CelFormatLiteralCheck)) check_format(node, errors);
    allows_mixed_types = true;
  }
  for (const Expression& operand : node.operands)
    collect_literal_errors(operand, allows_mixed_types, errors);
}

bool is_conversion(const Expression& node) {
  static constexpr auto kNames = std::to_array<std::string_view>(
      {"bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"});
  return node.form == Form::Call && std::ranges::contains(kNames, node.name);
}

// The API server optimizes `x in [1, 2]` into a set lookup.
bool is_constant_set_lookup(const Expression& node) {
  if (node.form != Form::Call || node.name != "@in" || !is_constant(node.operands.back()))
    return false;
  const Datum& list = node.operands.back().constant;
  return list.get_kind() == Kind::List && node.overloads.size() == 1 &&
         std::ranges::all_of(list.get_items(), [](const Datum& item) {
           return item.get_kind() >= Kind::Bool && item.get_kind() <= Kind::String;
         });
}

// Returns the Go type of the constant `index` if the API server rejects that type as an index, and
// otherwise an empty string.
std::string_view find_invalid_index_type(const Expression& index) {
  if (!is_constant(index)) return {};
  switch (index.constant.get_kind()) {
    case Kind::Null:
      return "types.Null";
    case Kind::Bytes:
      return "types.Bytes";
    case Kind::Duration:
      return "types.Duration";
    case Kind::Timestamp:
      return "types.Timestamp";
    case Kind::Type:
      return "*types.Type";
    case Kind::List:
      return "*types.sliceList[cel.dev/cel-go/common/types/ref.Val]";
    case Kind::Map:
      return "*types.nativeMap[cel.dev/cel-go/common/types/ref.Val,cel.dev/cel-go/common/types/"
             "ref.Val]";
    default:
      return {};
  }
}

void replace_with_constant(Expression& node, Datum constant) {
  node.unfolded = std::make_shared<const Expression>(node);
  node.form = Form::Constant;
  node.constant = constant;
  node.operands.clear();
}

}  // namespace

std::vector<SourceError> check_literals(const Expression& root) {
  std::vector<SourceError> errors;
  collect_literal_errors(root, false, errors);
  return errors;
}

Result<> fold_constants(Expression& node) {
  for (Expression& operand : node.operands) TRY(fold_constants(operand));
  const bool is_aggregate = node.form == Form::List || node.form == Form::Map;
  if ((is_aggregate || is_conversion(node)) && std::ranges::all_of(node.operands, is_constant)) {
    const Datum value = evaluate_constant(node);
    if (value.is_error() && !is_aggregate)
      return make_bad_input_error(std::string(value.get_text()));
    replace_with_constant(node, value);
  } else if (node.form == Form::Index) {
    if (const std::string_view type = find_invalid_index_type(node.operands.back()); !type.empty())
      return make_bad_input_error(fmt::format("invalid qualifier type: {}", type));
  } else if (is_constant_set_lookup(node)) {
    node.has_zero_cost = true;
    if (node.operands.back().constant.get_element_count() == 0)
      replace_with_constant(node, Datum::make_bool(false));
  } else if (node.form == Form::Call &&
             (node.name == "matches" || node.name == "find" || node.name == "findAll") &&
             is_string_constant(node.operands[1])) {
    if (std::string source_error = get_pattern_error(node.operands[1].constant.get_text());
        !source_error.empty())
      return make_bad_input_error(std::move(source_error));
  }
  return {};
}

}  // namespace crdsmith::cel
