#include "cel/syntax/macros.hpp"
#include "k8s/release_changes.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace crdsmith::cel {
namespace {

using Form = Expression::Form;

struct MacroSignature {
  std::string_view name;
  Macro macro;
  std::size_t variable_count;
  bool accepts_filter = false;
};

constexpr auto kComprehensionMacros = std::to_array<MacroSignature>({
    {"all", Macro::All, 1},
    {"all", Macro::All, 2},
    {"exists", Macro::Exists, 1},
    {"exists", Macro::Exists, 2},
    {"exists_one", Macro::ExistsOne, 1},
    {"exists_one", Macro::ExistsOne, 2},
    {"existsOne", Macro::ExistsOne, 2},
    {"filter", Macro::Filter, 1},
    {"map", Macro::MapToList, 1, true},
    {"transformList", Macro::MapToList, 2, true},
    {"transformMap", Macro::MapToValues, 2, true},
    {"transformMapEntry", Macro::MapToEntries, 2, true},
    {"sortBy", Macro::SortBy, 1},
    {"optMap", Macro::OptionalMap, 1},
    {"optFlatMap", Macro::OptionalFlatMap, 1},
});

bool is_macro_declared(const MacroSignature& signature, Environment environment) {
  const k8s::KubernetesVersion version = environment.get_library_version();
  if (signature.macro == Macro::SortBy)
    return k8s::has_change(version, k8s::Change::CelListExtensions);
  return signature.variable_count == 1 ||
         k8s::has_change(version, k8s::Change::CelTwoVariableMacros);
}

std::unexpected<SourceError> make_macro_error(const Expression& node, std::string message) {
  return std::unexpected(SourceError{node.offset, std::move(message)});
}

}  // namespace

std::vector<std::string_view> get_macro_names(Environment environment) {
  std::vector<std::string_view> names = {"has"};
  for (const MacroSignature& signature : kComprehensionMacros) {
    if (is_macro_declared(signature, environment)) names.push_back(signature.name);
  }
  return names;
}

std::expected<void, SourceError> expand_macro(Expression& call, Environment environment) {
  if (!call.is_method) {
    if (call.name != "has" || call.operands.size() != 1) return {};
    Expression field = std::move(call.operands.front());
    if (field.form != Form::Select || field.is_optional)
      return make_macro_error(field, "invalid argument to has() macro");
    field.form = Form::Has;
    field.offset = call.offset;
    call = std::move(field);
    return {};
  }
  const std::size_t arity = call.operands.size() - 1;
  const auto loop = std::ranges::find_if(kComprehensionMacros, [&](const MacroSignature& it) {
    return it.name == call.name && (arity == it.variable_count + 1 ||
                                    (it.accepts_filter && arity == it.variable_count + 2));
  });
  if (loop == kComprehensionMacros.end() || !is_macro_declared(*loop, environment)) return {};
  for (std::size_t i = 0; i < loop->variable_count; ++i) {
    const Expression& variable = call.operands[1];
    if (variable.form != Form::Variable) {
      const bool builds_list = loop->name == "map" || loop->name == "filter";
      return make_macro_error(variable, builds_list ? "argument is not an identifier"
                                                    : "argument must be a simple name");
    }
    if (variable.name == "__result__")
      return make_macro_error(variable, "iteration variable overwrites accumulator variable");
    if (std::ranges::contains(call.variables, variable.name)) {
      return make_macro_error(variable, "duplicate variable name: " + variable.name);
    }
    call.variables.push_back(variable.name);
    call.operands.erase(call.operands.begin() + 1);
  }
  call.form = Form::Comprehension;
  call.macro = loop->macro;
  return {};
}

}  // namespace crdsmith::cel
