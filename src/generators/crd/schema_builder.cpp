#include "generators/crd/schema_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/option_name.hpp"
#include "generators/crd/custom_marshalers.hpp"
#include "generators/crd/description.hpp"
#include "generators/crd/known_types.hpp"
#include "generators/crd/marker_handlers.hpp"
#include "generators/crd/marker_suggestions.hpp"
#include "golang/syntax/literals.hpp"

namespace crdsmith::generators {
namespace {

using Kind = golang::TypeExpr::Kind;

constexpr std::size_t kMaxTypeArgumentCount = 100'000;
constexpr const char* kUseSchemaless =
    "mark the field +kubebuilder:validation:Schemaless and "
    "+kubebuilder:pruning:PreserveUnknownFields";

SchemaNode make_typed_node(std::string_view type) {
  return {.keywords = Value::map({{"type", type}})};
}

// Returns the cache key for `head`, a declaration or an expression, with the type arguments of
// `type`.
std::vector<const void*> make_instance_key(const void* head, const golang::Type& type) {
  std::vector<const void*> key = {head};
  if (!type.arguments) return key;
  for (const auto& [name, argument] : *type.arguments)
    key.append_range(make_instance_key(argument.expr, argument));
  return key;
}

void apply_markers(const markers::MarkerList& markers, SchemaNode& node,
                   const golang::TypeDecl* decl) {
  if (node.has_error) return;
  for (const markers::Marker& marker : markers) {
    const MarkerHandler* handler = find_marker_handler(marker);
    if (handler == nullptr || !handler->apply_to_schema) continue;
    if (Result<> result = handler->apply_to_schema({node, decl}, marker.arguments); !result) {
      if (const auto text = find_replacement_marker(node, marker, marker.location.text.substr(1)))
        result.error().hint = fmt::format("did you mean +{}?", *text);
      marker.report_if_error(result);
      node.has_marker_error = node.has_marker_error || !marker.is_on_commented_out_code;
      continue;
    }
    SchemaNode& changed = handler->name.contains(":items:") && node.items ? *node.items : node;
    changed.markers.emplace_back(marker.definition->name, marker.location,
                                 changed.keywords["x-kubernetes-validations"].items().size());
  }
}

// controller-gen compares the source text, so []uint8 is a list of integers.
bool is_byte_slice(const golang::Type& type) {
  return type.expr->kind == Kind::Slice && type.expr->operands[0].source == "byte";
}

void set_description(SchemaNode& node, const golang::Comments& doc) {
  if (std::string text = format_description(doc); !text.empty())
    node.keywords.ensure("description") = std::move(text);
}

// Reports each recursive reference in `node`, unless markers specify a schema for it.
void check_recursive_types(const SchemaNode& node) {
  if (node.items) check_recursive_types(*node.items);
  if (node.values) check_recursive_types(*node.values);
  if (!node.cycle.empty() && node.get_type().empty() &&
      node.keywords["x-kubernetes-preserve-unknown-fields"].is_null()) {
    node.location.report_error("a schema cannot represent a recursive type: " + node.cycle,
                               kUseSchemaless);
  }
}

// Returns whether `markers` make a field required, or `std::nullopt` if none applies. The names are
// listed in order of precedence.
std::optional<bool> find_required_override(const markers::MarkerList& markers) {
  for (const std::string_view name :
       {"kubebuilder:validation:Optional", "kubebuilder:validation:Required", "optional",
        "k8s:optional", "required", "k8s:required"}) {
    if (markers::find_marker(markers, name) != nullptr) return name.ends_with("equired");
  }
  return std::nullopt;
}

}  // namespace

markers::MarkerList SchemaBuilder::get_markers(const golang::TypeDecl& decl) {
  // A defined type such as `type Widget v1.Widget` is also a version of a kind.
  const auto body = types_.get_underlying_type(golang::ResolvedType::from_declaration(decl));
  const bool is_kind = body && decl.parameters.empty() && types_.is_kubernetes_object(body->type);
  return markers_.get_type_markers(decl, is_kind ? markers::kType | markers::kKind : markers::kType,
                                   make_suggestion_check(types_, *decl.file, &decl));
}

const SchemaNode& SchemaBuilder::get_schema_node(const golang::ResolvedType& named) {
  InstanceKey key = make_instance_key(named.decl, named.type);
  if (const auto known = nodes_.find(key); known != nodes_.end()) return known->second;
  type_argument_count_ += key.size() - 1;
  in_progress_.emplace_back(key, named.decl->name);
  SchemaNode node = build_declaration(named);
  in_progress_.pop_back();
  return nodes_.emplace(std::move(key), std::move(node)).first->second;
}

SchemaNode SchemaBuilder::build_declaration(const golang::ResolvedType& named) {
  if (auto known = find_known_schema(named, options_)) return *std::move(known);
  const golang::TypeDecl& decl = *named.decl;
  used_packages_.insert(&decl.file->get_package());
  markers::MarkerList markers = get_markers(decl);

  // The fields of a type with a marshal method do not determine its JSON, but they are the only
  // source of a schema for MarshalJSON without a Type marker.
  SchemaNode node{.location = {decl.file, decl.name}};
  const std::string_view method = types_.get_marshal_method(named);
  // controller-gen supports neither MarshalJSONTo nor AppendText.
  const bool writes_json = options_.matches_controller_gen
                               ? !method.empty() && types_.has_marshaler(named, "MarshalJSON")
                               : !method.empty() && method != "MarshalText";
  const bool writes_text =
      !writes_json && !method.empty() && types_.has_marshaler(named, "MarshalText");
  const bool has_type_marker =
      markers::find_marker(markers, "kubebuilder:validation:Type") != nullptr ||
      markers::find_marker(markers, "k8s:enum") != nullptr;
  if (writes_text) {
    node.keywords.ensure("type") = "string";
  } else if (!writes_json || !has_type_marker) {
    node = build_node(named.type);
    if (!options_.keeps_references) set_description(node, decl.doc);
  }
  // The constants of a type are not enum values of another type that is defined from that type.
  if (!decl.is_alias) node.inferred_enum = {};
  constants_.apply_enum(decl, markers, node);
  apply_markers(markers, node, &decl);
  if (markers_.has_marker_errors(decl.preceding_comments) || markers_.has_marker_errors(decl.doc))
    node.has_marker_error = true;
  if (!options_.keeps_references)
    node.custom_marshaler = find_custom_marshaler(types_, named, node);
  // No field refers to a kind, so its marshaler is reported here.
  if (node.custom_marshaler && types_.is_kubernetes_object(named.type))
    report_custom_marshaler(*node.custom_marshaler, node.location, options_);
  check_element_marshalers(node, options_);
  if (writes_text && node.get_type() != "string") {
    node.location.report_error(
        fmt::format("{} has MarshalText, so its type must be string", decl.name));
  }
  check_recursive_types(node);
  return node;
}

SchemaNode SchemaBuilder::build_node(const golang::Type& type) {
  auto node = ++depth_ > golang::kMaxTypeDepth ? make_bad_input_error(format_depth_error())
                                               : try_build_node(type);
  --depth_;
  if (!node) {
    type.get_location().report_error(node.error().message, node.error().hint);
    node = SchemaNode{.has_error = true};
  }
  node->location = type.get_location();
  return *std::move(node);
}

Result<SchemaNode> SchemaBuilder::try_build_node(const golang::Type& type) {
  const golang::ResolvedType resolved = TRY(types_.resolve_type(type));
  if (resolved.decl != nullptr) return build_reference(resolved, !type.expr->qualifier.empty());
  switch (resolved.type.expr->kind) {
    case Kind::Name:
      return build_predeclared_type(resolved.type.expr->name);
    case Kind::Pointer:
      return build_node(resolved.type.get_operand());
    case Kind::Slice:
    case Kind::Array:
      return build_list(resolved.type);
    case Kind::Map:
      return build_map(resolved.type);
    case Kind::Struct:
      return build_struct(resolved.type);
    case Kind::Interface:
      return build_predeclared_type("an interface");
    case Kind::Other:
      break;
  }
  return make_bad_input_error("this type cannot be written as JSON", "tag the field json:\"-\"");
}

Result<SchemaNode> SchemaBuilder::build_predeclared_type(std::string_view name) const {
  const std::string_view type = golang::get_json_type(name);
  if (type.empty()) {
    return make_bad_input_error(fmt::format("{} has no schema", name),
                                fmt::format("use apiextensionsv1.JSON, or {}", kUseSchemaless));
  }
  if (type == "number" && !options_.allow_dangerous_types) {
    return make_bad_input_error(
        "float support varies between languages, so floats are rejected by default",
        fmt::format("use a string or resource.Quantity, or pass {} (allowDangerousTypes=true)",
                    format_option("allow_dangerous_types")));
  }
  SchemaNode node = make_typed_node(type);
  if (name.ends_with("int32") || name == "rune") node.keywords.ensure("format") = "int32";
  if (name.ends_with("int64")) node.keywords.ensure("format") = "int64";
  return node;
}

Result<SchemaNode> SchemaBuilder::build_reference(golang::ResolvedType named, bool is_qualified) {
  // controller-gen ignores the comments of a package-local alias for a named type.
  if (named.decl->is_alias && !is_qualified) {
    if (golang::ResolvedType target = TRY(types_.resolve_type(named.type)); target.decl != nullptr)
      named = std::move(target);
  }
  const golang::ResolvedType body = TRY(types_.get_underlying_type(named));
  const Kind kind = body.type.expr->kind;
  if (kind == Kind::Interface || is_byte_slice(body.type)) {
    const bool writes_json = types_.has_marshaler(named, "MarshalJSON");
    const bool is_free_form =
        writes_json ? markers::find_marker(get_markers(*named.decl),
                                           "kubebuilder:validation:Type") == nullptr
                    : kind == Kind::Interface && !types_.has_marshaler(named, "MarshalText");
    if (is_free_form) return build_predeclared_type(named.decl->name);
  }

  SchemaNode reference{.named_decl = named.decl};
  if (kind == Kind::Slice || kind == Kind::Map)
    reference.apparent_type = kind == Kind::Map ? "object" : "array";
  const auto cycle_start =
      std::ranges::find(in_progress_, make_instance_key(named.decl, named.type),
                        &decltype(in_progress_)::value_type::first);
  if (cycle_start != in_progress_.end()) {
    if (options_.keeps_references) {
      // The target's node is incomplete, but the markers of this node need its type.
      reference.keywords.ensure("type") = kind == Kind::Slice ? "array" : "object";
      return reference;
    }
    const std::vector<std::string> names(
        std::from_range,
        std::ranges::subrange(cycle_start, in_progress_.end()) | std::views::values);
    reference.cycle = fmt::format("{} -> {}", join_strings(names, " -> "), named.decl->name);
    return reference;
  }
  if (type_argument_count_ > kMaxTypeArgumentCount) {
    return make_bad_input_error(
        fmt::format("generic types expand to more than {} type arguments", kMaxTypeArgumentCount));
  }
  reference.named = &get_schema_node(named);
  reference.has_error = reference.named->has_error;
  reference.inferred_enum = reference.named->inferred_enum;

  if (kind == Kind::Name && !is_qualified) {
    const Value& declared_type = reference.named->keywords["type"];
    reference.apparent_type =
        declared_type.is_null() ? reference.named->apparent_type : declared_type.text();
  }
  return reference;
}

Result<SchemaNode> SchemaBuilder::build_list(const golang::Type& list) {
  if (is_byte_slice(list))
    return SchemaNode{.keywords = Value::map({{"type", "string"}, {"format", "byte"}})};
  SchemaNode node = make_typed_node("array");
  node.items = std::make_unique<SchemaNode>(build_node(list.get_operand()));
  return node;
}

Result<SchemaNode> SchemaBuilder::build_map(const golang::Type& map) {
  const golang::ResolvedType key_type = TRY(types_.resolve_type(map.get_operand(0)));
  if (!TRY(types_.get_underlying_type(key_type)).is_predeclared("string") &&
      !types_.has_marshaler(key_type, "MarshalText")) {
    return make_bad_input_error("the keys of a map must be strings, or have MarshalText");
  }
  SchemaNode node = make_typed_node("object");
  node.values = std::make_unique<SchemaNode>(build_node(map.get_operand(1)));
  return node;
}

SchemaNode SchemaBuilder::build_struct(const golang::Type& type) {
  SchemaNode node = make_typed_node("object");
  std::vector<std::string> immutable_fields;
  for (const golang::Field& field : type.expr->fields)
    add_field(node, type, field, immutable_fields);

  std::vector<std::string> required = node.keywords["required"].texts();
  std::ranges::sort(required);
  if (!required.empty()) node.keywords.ensure("required") = Value::list_of(required);
  for (const std::string& name : immutable_fields) {
    if (std::ranges::contains(required, name)) continue;
    add_cel_rule(node, fmt::format("!has(oldSelf.{0}) || has(self.{0})", name),
                 fmt::format("field {} is immutable once set", name));
  }
  return node;
}

void SchemaBuilder::add_field(SchemaNode& parent, const golang::Type& struct_type,
                              const golang::Field& field,
                              std::vector<std::string>& immutable_fields) {
  if (field.is_unexported() && options_.ignore_unexported_fields) return;
  const std::optional<std::string> tag = golang::find_tag_value(field.tag, "json");
  if (!tag) {
    struct_type.file->report_diagnostic(
        field.source,
        fmt::format("the field {} has no json tag",
                    field.name.empty() ? field.type.name : field.name),
        field.is_unexported()
            ? fmt::format("tag it json:\"-\", or pass {} (ignoreUnexportedFields=true)",
                          format_option("ignore_unexported_fields"))
            : "add one, such as json:\"name,omitempty\" or json:\",inline\"");
    // Represents the missing property, which a CEL validation rule or a default may refer to.
    parent.embedded.push_back({.has_error = true});
    return;
  }
  if (*tag == "-") return;
  const std::string name = tag->substr(0, tag->find(','));
  const std::vector<std::string> tag_options = split_nonempty_parts(tag->substr(name.size()), ',');
  const auto has_option = [&](std::string_view option) {
    return std::ranges::contains(tag_options, option);
  };
  const bool is_inline = name.empty() || has_option("inline");

  markers::MarkerList markers = markers_.get_field_markers(
      field, *struct_type.file, make_suggestion_check(types_, *struct_type.file));
  SchemaNode node = markers::find_marker(markers, "kubebuilder:validation:Schemaless") != nullptr
                        ? SchemaNode{.location = {struct_type.file, field.source}}
                        : build_node(struct_type.copy_with_expression(field.type));
  if (!options_.keeps_references) set_description(node, field.doc);
  if (!node.has_error)
    constants_.resolve_defaults(struct_type.copy_with_expression(field.type), markers);
  apply_markers(markers, node, nullptr);
  if (markers_.has_marker_errors(field.marker_comments)) node.has_marker_error = true;
  // The method of an inlined type is promoted to the struct, or else is not called.
  if (!is_inline) check_marshaler_uses(node, options_);
  check_recursive_types(node);

  const bool is_required_by_default =
      !is_inline && !has_option("omitempty") && !has_option("omitzero") &&
      markers::find_marker(markers_.get_package_markers(struct_type.file->get_package()),
                           "kubebuilder:validation:Optional") == nullptr;
  if (find_required_override(markers).value_or(is_required_by_default))
    parent.keywords.ensure("required").append(name);
  if (is_inline) {
    parent.embedded.push_back(std::move(node));
    return;
  }
  if (markers::find_marker(markers, "k8s:immutable") != nullptr) immutable_fields.push_back(name);
  parent.properties.insert_or_assign(name, std::move(node));
}

}  // namespace crdsmith::generators
