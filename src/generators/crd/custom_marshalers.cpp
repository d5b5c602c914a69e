#include "generators/crd/custom_marshalers.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::generators {
namespace {

// Returns whether the markers on `node` itself declare its JSON type.
bool declares_json_type(const SchemaNode& node) {
  return node.has_explicit_type || node.keywords["x-kubernetes-int-or-string"].is_true() ||
         (node.keywords["x-kubernetes-preserve-unknown-fields"].is_true() &&
          (node.get_type().empty() || node.get_type() == "object"));
}

// Like `declares_json_type`, but also checks the type that a struct is defined by or embeds, which
// is the source of a promoted method.
bool inherits_json_type(const SchemaNode& node) {
  return declares_json_type(node) || (node.named != nullptr && inherits_json_type(*node.named)) ||
         (node.embedded.size() == 1 && node.properties.empty() &&
          inherits_json_type(node.embedded.front()));
}

}  // namespace

std::optional<CustomMarshaler> find_custom_marshaler(golang::TypeSystem& types,
                                                     const golang::ResolvedType& named,
                                                     const SchemaNode& node) {
  if (node.has_error || declares_json_type(node)) return std::nullopt;
  if (named.decl->is_alias && node.named != nullptr) return node.named->custom_marshaler;
  const std::string_view method = types.get_marshal_method(named);
  if (method.empty() || method == "MarshalText") return std::nullopt;
  const golang::ResolvedType body = types.get_underlying_type(named).value_or(named);
  const bool is_struct = body.type.expr->kind == golang::TypeExpr::Kind::Struct;
  if (is_struct && inherits_json_type(node)) return std::nullopt;
  return CustomMarshaler{named.decl, method, node.get_type(), is_struct};
}

void report_custom_marshaler(const CustomMarshaler& marshaler, const golang::SourceLocation& use,
                             const SchemaOptions& options) {
  const golang::TypeDecl& decl = *marshaler.decl;
  const bool is_local = decl.file->get_package().is_in_main_module();
  // Imported string types, such as strfmt.URI, usually marshal to strings.
  const bool is_error = !options.matches_controller_gen && !marshaler.is_struct &&
                        (is_local || marshaler.schema_type != "string");
  const golang::SourceLocation location =
      is_local ? golang::SourceLocation{decl.file, decl.name} : use;
  std::string hint =
      !location.file->get_package().is_in_main_module()
          ? "if that is wrong, mark the field of your own type that contains it "
            "+kubebuilder:validation:Schemaless and +kubebuilder:pruning:PreserveUnknownFields"
          : fmt::format(
                "mark {} +kubebuilder:validation:Type=string, or the type that the method writes; "
                "if the schema is right, mark the field +kubebuilder:validation:Type={} "
                "(items:Type for a list)",
                is_local ? "the type" : "the field +kubebuilder:validation:Schemaless and",
                marshaler.schema_type);
  location.file->report_diagnostic(
      location.text,
      fmt::format("{} has {} and no type marker, so its schema of type {} may not match its JSON",
                  decl.name, marshaler.method, marshaler.schema_type),
      std::move(hint), is_error ? Diagnostic::Severity::Error : Diagnostic::Severity::Warning);
}

void check_marshaler_uses(const SchemaNode& node, const SchemaOptions& options) {
  if (node.named != nullptr && node.named->custom_marshaler && !declares_json_type(node))
    report_custom_marshaler(*node.named->custom_marshaler, node.location, options);
  check_element_marshalers(node, options);
}

void check_element_marshalers(const SchemaNode& node, const SchemaOptions& options) {
  // PreserveUnknownFields on a list also disables pruning inside its items.
  const bool preserves_items = node.items && node.items->get_type() == "object" &&
                               node.keywords["x-kubernetes-preserve-unknown-fields"].is_true();
  if (node.items && !preserves_items) check_marshaler_uses(*node.items, options);
  if (node.values) check_marshaler_uses(*node.values, options);
}

}  // namespace crdsmith::generators
