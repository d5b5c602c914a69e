#include "generators/crd/constant_markers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "encoding/json/json.hpp"

namespace crdsmith::generators {
namespace {

// +enum is not in the registry, which contains only the markers of controller-gen.
std::optional<golang::SourceLocation> find_enum_tag(const golang::TypeDecl& decl) {
  for (const golang::Comments* comments : {&decl.preceding_comments, &decl.doc}) {
    for (const std::string_view comment : *comments) {
      const std::string_view text = markers::get_marker_text(comment);
      if (strip_whitespace(text.substr(0, text.find("//"))) == "enum")
        return golang::SourceLocation{decl.file, {text.begin() - 1, text.end()}};
    }
  }
  return std::nullopt;
}

void report_warning(const golang::SourceLocation& location, std::string message, std::string hint) {
  location.file->report_diagnostic(location.text, std::move(message), std::move(hint),
                                   Diagnostic::Severity::Warning);
}

}  // namespace

void ConstantMarkers::apply_enum(const golang::TypeDecl& decl, markers::MarkerList& markers,
                                 SchemaNode& node) {
  constexpr const char* kListValues = "list the values with +kubebuilder:validation:Enum";
  const markers::Marker* k8s_enum = markers::find_marker(markers, "k8s:enum");
  const std::optional<golang::SourceLocation> tag =
      k8s_enum != nullptr ? k8s_enum->location : find_enum_tag(decl);
  if (!tag || node.has_error ||
      markers::find_marker(markers, "kubebuilder:validation:Enum") != nullptr ||
      !decl.file->get_package().is_in_main_module())
    return;
  const auto warn_no_effect = [&](std::string_view cause) {
    // +k8s:enum reports its own errors when it is applied.
    if (k8s_enum == nullptr)
      report_warning(*tag, fmt::format("+enum has no effect: {}", cause), kListValues);
  };
  const golang::ResolvedType declared = golang::ResolvedType::from_declaration(decl);
  if (decl.is_alias ||
      !types_.get_underlying_type(declared).value_or(declared).is_predeclared("string"))
    return warn_no_effect(fmt::format("{} is not a defined string type", decl.name));
  if (k8s_enum == nullptr && !types_.get_marshal_method(declared).empty())
    return warn_no_effect(fmt::format("{} marshals itself", decl.name));
  if (k8s_enum == nullptr && options_.matches_controller_gen) {
    return report_warning(*tag, "controller-gen ignores +enum, so the schema accepts any string",
                          "use +k8s:enum, or run crdsmith gen");
  }

  const auto values = evaluator_.get_string_values(decl);
  if (options_.matches_controller_gen) {
    if (values !=
        std::set(std::from_range, decl.file->get_package().get_string_literals(decl.name))) {
      report_warning(*tag, "controller-gen omits the constants that are not typed string literals",
                     fmt::format("{}, or run crdsmith gen", kListValues));
    }
    return;
  }
  if (!values) return tag->report_error(values.error().message, kListValues);
  if (values->empty()) return warn_no_effect(fmt::format("no constant has the type {}", decl.name));
  std::vector<std::string> sorted(std::from_range, *values);
  std::ranges::sort(sorted, {}, [](const std::string& value) { return to_json(value); });
  if (k8s_enum == nullptr) {
    node.inferred_enum = Value::list_of(sorted);
    return;
  }
  node.keywords.ensure("type") = "string";
  node.keywords.ensure("enum") = Value::list_of(sorted);
  node.has_explicit_type = true;
  markers.erase(markers.begin() + (k8s_enum - markers.data()));
}

void ConstantMarkers::resolve_defaults(const golang::Type& field_type,
                                       markers::MarkerList& markers) {
  for (markers::Marker& marker : markers) {
    if (marker.definition->name != "default") continue;
    const std::string_view text = marker.location.text;
    const std::string_view argument = strip_whitespace(text.substr(text.find('=') + 1));
    // +kubebuilder:default overrides +default.
    if (!argument.starts_with("ref(") ||
        markers::find_marker(markers, "kubebuilder:default") != nullptr ||
        !field_type.file->get_package().is_in_main_module())
      continue;
    if (options_.matches_controller_gen) {
      report_warning(marker.location,
                     "controller-gen ignores +default=ref(...), so the field has no default",
                     "add +kubebuilder:default=VALUE, or run crdsmith gen");
      continue;
    }
    const Result<Value> value =
        argument.ends_with(')')
            ? evaluate_default(strip_whitespace(argument.substr(4, argument.size() - 5)),
                               field_type)
            : make_bad_input_error("the reference does not end with a parenthesis");
    if (value) {
      marker.arguments = *value;
    } else {
      marker.location.report_error(
          fmt::format("+default={}: {}", argument, value.error().message),
          "reference a constant, or write the JSON value, as in +default=\"text\"");
    }
  }
}

Result<Value> ConstantMarkers::evaluate_default(std::string_view reference,
                                                const golang::Type& field_type) {
  golang::Constant constant = TRY(evaluator_.evaluate_reference(reference, *field_type.file));
  golang::ResolvedType target = TRY(types_.resolve_type(field_type));
  if (target.decl == nullptr && target.type.expr->kind == golang::TypeExpr::Kind::Pointer)
    target = TRY(types_.resolve_type(target.type.get_operand()));
  // For a struct such as IntOrString or Quantity, the constant is the JSON value itself.
  const std::string_view json_type =
      golang::get_json_type(TRY(types_.get_underlying_type(target)).type.expr->name);
  const bool is_text = std::holds_alternative<std::string>(constant.value);
  if (!json_type.empty()) {
    if (is_text != (json_type == "string"))
      return make_bad_input_error(
          fmt::format("the constant does not fit a field of type {}", json_type));
    constant = TRY(evaluator_.convert_to_type(constant, target));
  }
  if (constant.type) {
    if (const std::string_view method = types_.get_marshal_method(*constant.type); !method.empty())
      return make_bad_input_error(fmt::format("the JSON value depends on the method {}", method));
  }
  return golang::encode_constant(constant.value, constant.underlying);
}

}  // namespace crdsmith::generators
