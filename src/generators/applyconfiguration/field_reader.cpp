#include "generators/applyconfiguration/field_reader.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "golang/syntax/literals.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

// Returns `std::nullopt` if `field` has no json tag, or is excluded from JSON.
std::optional<std::string> find_json_field_tag(const golang::Field& field) {
  std::optional<std::string> tag = golang::find_tag_value(field.tag, "json");
  return tag == "-" ? std::nullopt : std::move(tag);
}

// An apply configuration omits every unset field, so only inline fields can lack omitempty.
void set_apply_json_tag(ApplyField& field, std::string_view source_tag) {
  const auto [json_name, options] = formats::split_text_at_first_separator(source_tag, ',');
  field.is_inline = field.is_embedded && json_name.empty();
  if (!field.is_inline) field.json_tag = json_name.empty() ? field.name : json_name;
  if (!field.is_inline ||
      std::ranges::contains(formats::split_text_with_empty_parts(options, ','), "omitempty"))
    field.json_tag += ",omitempty";
}

}  // namespace

std::optional<golang::Type> FieldReader::find_json_struct(const golang::TypeDecl& decl) {
  if (decl.is_alias || !decl.parameters.empty()) return std::nullopt;
  const auto body = types_.get_underlying_type(golang::ResolvedType::from_declaration(decl));
  if (!body || std::ranges::none_of(body->type.expr->fields, [](const golang::Field& field) {
        return find_json_field_tag(field).has_value();
      }))
    return std::nullopt;
  return body->type;
}

std::vector<ApplyField> FieldReader::read_fields(const golang::Type& struct_type) {
  embedded_types_.clear();
  return read_fields(struct_type, 0);
}

std::vector<ApplyField> FieldReader::read_fields(const golang::Type& struct_type,
                                                 std::size_t embedding_depth) {
  std::vector<ApplyField> fields;
  for (const golang::Field& source : struct_type.expr->fields) {
    const std::optional<std::string> tag = find_json_field_tag(source);
    if (!tag) continue;
    const golang::Type source_type = struct_type.copy_with_expression(source.type);
    type_node_count_ = 0;
    const Result<FieldType> type = read_type(source_type);
    if (!type) {
      source_type.get_location().report_error(type.error().message, type.error().hint);
      continue;
    }
    const bool is_embedded = source.name.empty();
    for (const std::string_view name : is_embedded ? std::vector{source.type.name} : source.names) {
      // The ZZZ_ prefix marks a field that is scheduled for removal.
      if (name.starts_with("ZZZ_")) continue;
      ApplyField& field = fields.emplace_back(ApplyField{.name = name,
                                                         .is_embedded = is_embedded,
                                                         .type = *type,
                                                         .location = {struct_type.file, name}});
      set_apply_json_tag(field, *tag);
      if (embedding_depth == 0)
        field.comments = comments_.get_adjacent_comment_lines(field.location);
      if (source.is_embedded_pointer()) {
        field.type = {.kind = FieldType::Kind::Pointer, .operands = {*type}};
      } else if (is_embedded) {
        field.promoted_fields = read_promoted_fields(source_type, embedding_depth + 1);
      }
    }
  }
  return fields;
}

std::vector<ApplyField> FieldReader::read_promoted_fields(const golang::Type& embedded_type,
                                                          std::size_t embedding_depth) {
  const auto named = types_.resolve_type(embedded_type).and_then([&](golang::ResolvedType type) {
    return types_.resolve_aliases(std::move(type));
  });
  // Embedding the same struct again promotes no additional field names.
  if (!named || !embedded_types_.insert(named->decl).second ||
      embedding_depth > golang::kMaxTypeDepth)
    return {};
  std::vector<ApplyField> fields =
      read_fields(types_.get_underlying_type(*named).value_or(*named).type, embedding_depth);
  // A client cannot apply these fields.
  if (named->has_qualified_name(golang::kMetaPackage, "ObjectMeta")) {
    std::erase_if(fields, [](const ApplyField& field) {
      return field.name == "ManagedFields" || field.name == "SelfLink";
    });
  }
  return fields;
}

Result<FieldType> FieldReader::read_type(const golang::Type& type) {
  // Generic aliases can double the size of a type at each level, so a depth limit is insufficient.
  if (++type_node_count_ > golang::kMaxTypeDepth) {
    return make_bad_input_error(
        fmt::format("this type expands to more than {} types", golang::kMaxTypeDepth),
        "replace an alias in it with a defined type");
  }
  const golang::ResolvedType resolved = TRY(types_.resolve_aliases(TRY(types_.resolve_type(type))));
  return resolved.decl != nullptr ? read_named_type(resolved) : read_type_literal(resolved.type);
}

Result<FieldType> FieldReader::read_named_type(const golang::ResolvedType& named) {
  const golang::TypeDecl& decl = *named.decl;
  const golang::Package& package = decl.file->get_package();
  FieldType type{.package = package.get_import_path(), .name = std::string(decl.name)};
  for (const std::string_view parameter : decl.parameters)
    type.operands.push_back(TRY(read_type(named.type.arguments->at(parameter))));
  if (decl.parameters.empty() && decl.type.kind == golang::TypeExpr::Kind::Pointer) {
    type.kind = FieldType::Kind::Pointer;
    type.operands.push_back(TRY(read_type(named.type.get_operand())));
  } else if (&package == package_.source) {
    if (find_json_struct(decl)) type.apply_package = package_.import_path;
  } else if (const auto external =
                 external_packages_.find(fmt::format("{}.{}", type.package, decl.name));
             external != external_packages_.end() &&
             TRY(types_.get_underlying_type(named)).type.expr->kind ==
                 golang::TypeExpr::Kind::Struct) {
    type.apply_package = external->second;
  }
  return type;
}

Result<FieldType> FieldReader::read_type_literal(const golang::Type& type) {
  using enum golang::TypeExpr::Kind;
  const golang::TypeExpr& expr = *type.expr;
  FieldType result;
  for (std::size_t index = 0; index < expr.operands.size(); ++index)
    result.operands.push_back(TRY(read_type(type.get_operand(index))));
  switch (expr.kind) {
    case Name:
      result.name = expr.name == "uint8" ? "byte" : expr.name;
      if (expr.name == "int8" && matches_controller_gen_) {
        result.name = "byte";
        type.file->report_diagnostic(expr.source,
                                     "controller-gen's apply configuration has byte for int8, so "
                                     "it cannot hold a negative value",
                                     "use int32, or run crdsmith gen",
                                     Diagnostic::Severity::Warning);
      }
      return result;
    case Pointer:
      result.kind = FieldType::Kind::Pointer;
      return result;
    case Slice:
      result.kind = FieldType::Kind::Slice;
      return result;
    case Map:
      result.kind = FieldType::Kind::Map;
      return result;
    case Array:
      result.kind = FieldType::Kind::Array;
      result.name = std::to_string(TRY(constants_.evaluate_array_length(type)));
      return result;
    case Struct:
    case Interface:
    case Other:
      break;
  }
  const std::string_view body =
      strip_whitespace(formats::split_text_at_first_separator(expr.source, '{').second);
  if (expr.kind == Other || body != "}") {
    return make_bad_input_error("an apply configuration cannot have a field of this unnamed type",
                                "declare a named type, or tag the field json:\"-\"");
  }
  result.name = expr.kind == Struct ? "struct{}" : "any";
  return result;
}

}  // namespace crdsmith::generators
