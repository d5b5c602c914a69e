#include "generators/crd/marker_suggestions.hpp"

#include <fmt/format.h>

#include "generators/crd/flatten.hpp"
#include "generators/crd/known_types.hpp"
#include "generators/crd/marker_handlers.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::generators {
namespace {

constexpr std::string_view kValidationMarkerPrefix = "kubebuilder:validation:";
constexpr std::size_t kMaxOutlineDepth = 4;

// Returns a node with only the JSON type of `type` and of its items. The node is untyped if the Go
// declaration does not determine that type.
SchemaNode build_type_only_node(golang::TypeSystem& types, const golang::Type& type,
                                std::size_t depth = 0) {
  using Kind = golang::TypeExpr::Kind;
  const auto resolved = types.resolve_type(type);
  if (!resolved || depth > kMaxOutlineDepth) return {};
  if (auto known = find_known_schema(*resolved, {})) return *std::move(known);
  if (const std::string_view method = types.get_marshal_method(*resolved); !method.empty())
    return method == "MarshalText" ? SchemaNode{.keywords = Value::map({{"type", "string"}})}
                                   : SchemaNode();
  const auto body = types.get_underlying_type(*resolved);
  if (!body) return {};
  const golang::TypeExpr& expr = *body->type.expr;
  if (expr.kind == Kind::Pointer)
    return build_type_only_node(types, body->type.get_operand(), depth + 1);
  SchemaNode node;
  std::string_view json_type = expr.kind == Kind::Name ? golang::get_json_type(expr.name) : "";
  if (expr.kind == Kind::Map || expr.kind == Kind::Struct) {
    json_type = "object";
    // The node has no properties, so it must accept unknown fields in a default value.
    node.keywords.ensure("x-kubernetes-preserve-unknown-fields") = true;
  } else if (expr.kind == Kind::Slice && expr.operands[0].source == "byte") {
    json_type = "string";
    node.keywords.ensure("format") = "byte";
  } else if (expr.kind == Kind::Slice || expr.kind == Kind::Array) {
    json_type = "array";
    node.items = std::make_unique<SchemaNode>(
        build_type_only_node(types, body->type.get_operand(), depth + 1));
  }
  if (!json_type.empty()) node.keywords.ensure("type") = json_type;
  return node;
}

SchemaNode copy_without_properties(const SchemaNode& node) {
  SchemaNode copy{.keywords = node.keywords, .named = node.named};
  if (node.items) copy.items = std::make_unique<SchemaNode>(copy_without_properties(*node.items));
  return copy;
}

// Returns the type of the innermost items of `node`, or its own type if it is not a list.
const std::string& get_innermost_type(const SchemaNode& node) {
  const SchemaNode* items = node.find_items();
  return items != nullptr ? get_innermost_type(*items) : node.get_type();
}

// Applies `handler` to a copy of `node`. Returns the handler's error, or else the API server's
// validation error for the resulting schema.
Result<> dry_run_handler(const MarkerHandler& handler, const Value& arguments,
                         const SchemaNode& node, const golang::TypeDecl* decl) {
  SchemaNode copy = copy_without_properties(node);
  TRY(handler.apply_to_schema({copy, decl}, arguments));
  if (handler.name.ends_with(":UniqueItems") && arguments.is_true())
    return make_bad_input_error("the API server forbids uniqueItems");
  const SchemaNode* items = copy.find_items();
  if (handler.name.ends_with("listType") && items != nullptr && !items->get_type().empty()) {
    const bool has_scalar_items = items->get_type() != "object" && items->get_type() != "array";
    if (arguments == "set" && !has_scalar_items)
      return make_bad_input_error("a set must have scalar items");
    if (arguments == "map" && items->get_type() != "object")
      return make_bad_input_error("a list of type map must have objects as items");
  }
  if (handler.name.ends_with("default") && !get_innermost_type(copy).empty()) {
    const validation::FieldErrorList errors =
        validation::check_default(flatten_schema(copy, std::nullopt).schema);
    if (!errors.empty()) return make_bad_input_error(validation::format_first_line(errors.front()));
  }
  return {};
}

Result<std::string> check_suggestion(const markers::Marker& suggestion, const std::string& text,
                                     SchemaNode node, const markers::MarkerList& other_markers,
                                     const golang::TypeDecl* decl) {
  const MarkerHandler* handler = find_marker_handler(suggestion);
  if (handler != nullptr && handler->apply_to_crd) {
    Value crd;
    Value version;
    TRY(handler->apply_to_crd({crd, version}, suggestion.arguments));
  }
  if (handler == nullptr || !handler->apply_to_schema) return text;
  for (const markers::Marker& marker : other_markers) {
    const MarkerHandler* other = find_marker_handler(marker);
    if (other != nullptr && other->apply_to_schema)
      std::ignore = other->apply_to_schema({node, decl}, marker.arguments);
  }
  // The marker may be valid for a type that is known only in the complete schema.
  if (node.get_type().empty() && node.get_keyword("anyOf").is_null()) return text;
  Result<> result = dry_run_handler(*handler, suggestion.arguments, node, decl);
  if (result) return text;
  if (auto replacement = find_replacement_marker(node, suggestion, text))
    return *std::move(replacement);
  return std::unexpected(std::move(result).error());
}

}  // namespace

markers::TypedSuggestionCheck make_suggestion_check(golang::TypeSystem& types,
                                                    golang::SourceFile& file,
                                                    const golang::TypeDecl* decl) {
  return [&types, &file, decl](const markers::Marker& suggestion, const std::string& text,
                               const golang::TypeExpr& type,
                               const markers::MarkerList& other_markers) {
    SchemaNode outline = build_type_only_node(types, {&type, &file, nullptr});
    // As in the complete schema, the items of a named list type are not part of the field's node.
    const golang::TypeExpr* base_type = &type;
    while (base_type->kind == golang::TypeExpr::Kind::Pointer)
      base_type = base_type->operands.data();
    const bool is_named = base_type->kind == golang::TypeExpr::Kind::Name;
    return check_suggestion(suggestion, text,
                            is_named ? SchemaNode{.named = &outline} : std::move(outline),
                            other_markers, decl);
  };
}

std::optional<std::string> find_replacement_marker(const SchemaNode& node,
                                                   const markers::Marker& marker,
                                                   std::string_view text) {
  const auto is_valid = [&](std::string_view name, const Value& arguments) {
    const MarkerHandler* handler = find_marker_handler(name);
    return handler != nullptr && dry_run_handler(*handler, arguments, node, nullptr);
  };
  const std::string& name = marker.definition->name;
  if (name == "kubebuilder:validation:UniqueItems") {
    const bool has_list_type = !node.get_keyword("x-kubernetes-list-type").is_null();
    if (!has_list_type && is_valid("listType", "set")) return "listType=set";
    return std::nullopt;
  }
  const auto insert_items = [](std::string_view marker_text) {
    return fmt::format("{}items:{}", kValidationMarkerPrefix,
                       marker_text.substr(kValidationMarkerPrefix.size()));
  };
  if (name.starts_with(kValidationMarkerPrefix) && is_valid(insert_items(name), marker.arguments))
    return insert_items(text);
  return std::nullopt;
}

}  // namespace crdsmith::generators
