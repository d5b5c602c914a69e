#include "generators/applyconfiguration/merge_schema.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "encoding/yaml/yaml_writer.hpp"
#include "generators/applyconfiguration/schema_shape.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

constexpr std::string_view kAtomicTypeName = "__untyped_atomic_";
constexpr std::string_view kDeducedTypeName = "__untyped_deduced_";
constexpr std::string_view kRawExtensionTypeName = "io.k8s.apimachinery.pkg.runtime.RawExtension";

// Instances of generic types are expanded, so a few declarations can expand to any size.
constexpr std::size_t kMaxDefinitionBytes = std::size_t{16} << 20U;

// controller-gen serializes defaults as YAML 1.2, which does not quote YAML 1.1 boolean literals,
// and parses them as YAML 1.1. Returns whether `value` changed.
bool convert_yaml_booleans(Value& value) {
  using Words = std::initializer_list<std::string_view>;
  const bool is_true =
      std::ranges::contains(Words{"y", "Y", "yes", "Yes", "YES", "on", "On", "ON"}, value.text());
  if (is_true ||
      std::ranges::contains(Words{"n", "N", "no", "No", "NO", "off", "Off", "OFF"}, value.text())) {
    value = is_true;
    return true;
  }
  bool is_changed = false;
  for (Value& item : value.items()) is_changed |= convert_yaml_booleans(item);
  for (const Member& member : value.members())
    is_changed |= convert_yaml_booleans(*value.find(member.key));
  return is_changed;
}

class MergeSchemaWriter {
 public:
  MergeSchemaWriter(SchemaBuilder& builder, bool matches_controller_gen)
      : shapes_(builder, matches_controller_gen), matches_controller_gen_(matches_controller_gen) {}

  std::string format_schema(std::span<const SchemaRoot> roots) && {
    for (const SchemaRoot& root : roots) {
      if (!root.is_untyped) add_definition(*root.decl);
    }
    std::map<std::string_view, std::string> definitions;
    while (!unwritten_.empty()) {
      const golang::TypeDecl& decl = *unwritten_.back();
      unwritten_.pop_back();
      const std::string& name = names_.at(&decl);
      location_ = {decl.file, decl.name};
      write_name_item(name, 0);
      write_shape(shapes_.read_definition_shape(decl), 2);
      if (out_.size() > kMaxDefinitionBytes) {
        location_.report_error(fmt::format("the schema of {} expands to more than {} MiB",
                                           decl.name, kMaxDefinitionBytes >> 20U));
        return {};
      }
      definitions[name] = std::exchange(out_, {});
    }
    for (const SchemaRoot& root : roots) {
      if (names_.contains(root.decl)) continue;
      const std::string& name = add_definition(*root.decl);
      location_ = {root.decl->file, root.decl->name};
      report_controller_gen_difference(
          "has no fields for this kind, which lacks +kubebuilder:resource");
      write_name_item(name, 0);
      write_untyped_shape(kDeducedTypeName, 2);
      definitions[name] = std::exchange(out_, {});
    }
    out_ = "types:\n";
    for (const auto& [name, definition] : definitions) out_ += definition;
    write_name_item(kAtomicTypeName, 0);
    write_untyped_shape(kAtomicTypeName, 2);
    write_name_item(kDeducedTypeName, 0);
    write_untyped_shape(kDeducedTypeName, 2);
    return std::move(out_);
  }

 private:
  const std::string& add_definition(const golang::TypeDecl& decl) {
    const auto [entry, is_new] = names_.try_emplace(&decl);
    if (is_new) {
      entry->second = format_schema_type_name(decl);
      unwritten_.push_back(&decl);
    }
    return entry->second;
  }

  void write_line(std::size_t indent, std::string_view key, std::string_view plain_value = {}) {
    out_.append(indent, ' ').append(key).append(plain_value.empty() ? ":" : ": ");
    out_.append(plain_value).append("\n");
  }

  // Writes a member whose key starts at `column`, where the current line must end.
  void write_member(std::string_view key, const Value& value, std::size_t column) {
    YamlWriter writer({}, column);
    writer.write_member(key, value, column);
    out_.append(std::move(writer).take_output()).append("\n");
  }

  void write_name_item(std::string_view name, std::size_t indent) {
    out_.append(indent, ' ').append("- ");
    write_member("name", name, indent + 2);
  }

  void write_map_relationship(const SchemaShape& shape, std::size_t indent) {
    if (!shape.map_type.empty())
      write_line(indent, "elementRelationship",
                 shape.map_type == "atomic" ? "atomic" : "separable");
  }

  // Writes a type that accepts any value. `element_name` is the type of the values of a map.
  void write_untyped_shape(std::string_view element_name, std::size_t indent) {
    write_line(indent, "scalar", "untyped");
    for (const auto& [key, name] : {std::pair("list", kAtomicTypeName), {"map", element_name}}) {
      write_line(indent, key);
      write_line(indent + 2, "elementType");
      write_line(indent + 4, "namedType", name);
      write_line(indent + 2, "elementRelationship",
                 name == kAtomicTypeName ? "atomic" : "separable");
    }
  }

  void write_shape(const SchemaShape& shape, std::size_t indent) {
    if (out_.size() > kMaxDefinitionBytes) return;
    if (shape.type == "array") return write_list(shape, indent);
    if (shape.type == "object" || (shape.type.empty() && !shape.properties.empty()))
      return write_map(shape, indent);
    // controller-gen also defines the types of the members that a Type marker hides.
    add_hidden_definitions(shape);
    if (shape.type.empty()) return write_untyped_shape(kDeducedTypeName, indent);
    std::string_view scalar = shape.type == "boolean" ? "boolean" : "numeric";
    if (shape.type == "string")
      scalar = shape.format.empty() || shape.format == "byte" ? "string" : "untyped";
    write_line(indent, "scalar", scalar);
  }

  void add_hidden_definitions(const SchemaShape& shape) {
    for (const SchemaNode* node : std::views::values(shape.properties) | std::views::join)
      add_referenced_definitions(*node);
    for (const SchemaNode* node : shape.items) add_referenced_definitions(*node);
    for (const SchemaNode* node : shape.values) add_referenced_definitions(*node);
  }

  void add_referenced_definitions(const SchemaNode& node) {
    if (node.named_decl != nullptr && node.named_decl->parameters.empty())
      add_definition(*node.named_decl);
    if (node.items) add_referenced_definitions(*node.items);
    if (node.values) add_referenced_definitions(*node.values);
  }

  void write_list(const SchemaShape& shape, std::size_t indent) {
    write_line(indent, "list");
    write_line(indent + 2, "elementType");
    write_type_reference(shapes_.read_value_shape(shape.items), indent + 4);
    const bool is_associative = shape.list_type == "set" || shape.list_type == "map";
    write_line(indent + 2, "elementRelationship", is_associative ? "associative" : "atomic");
    if (shape.list_type != "map") return;
    if (shape.list_map_keys == nullptr) {
      return location_.report_error("a list with +listType=map has no key",
                                    "add +listMapKey=FIELD for each key field");
    }
    out_.append(indent + 2, ' ');
    write_member("keys", *shape.list_map_keys, indent + 2);
  }

  void write_map(const SchemaShape& shape, std::size_t indent) {
    write_line(indent, "map");
    indent += 2;
    if (shape.properties.empty()) {
      write_line(indent, "elementType");
      write_type_reference(shapes_.read_value_shape(shape.values), indent + 2);
    } else {
      write_line(indent, "fields");
      for (const auto& [name, sources] : shape.properties) write_field(name, sources, indent);
      if (shape.preserves_unknown_fields) {
        write_line(indent, "elementType");
        write_line(indent + 2, "namedType", kDeducedTypeName);
      }
    }
    write_map_relationship(shape, indent);
  }

  void write_field(std::string_view name, const ShapeSources& sources, std::size_t indent) {
    const SchemaShape shape = shapes_.read_value_shape(sources);
    location_ = sources.front()->location;
    write_name_item(name, indent);
    write_line(indent + 2, "type");
    write_type_reference(shape, indent + 4);
    if (shape.default_value == nullptr || shape.default_value->is_null()) return;
    Value default_value = *shape.default_value;
    if (matches_controller_gen_ && convert_yaml_booleans(default_value))
      report_controller_gen_difference("has a boolean for a string in the default of this field");
    out_.append(indent + 2, ' ');
    write_member("default", default_value, indent + 2);
  }

  void write_type_reference(const SchemaShape& shape, std::size_t indent) {
    if (shape.references.empty()) return write_shape(shape, indent);
    const SchemaNode& reference = *shape.references.front();
    if (matches_controller_gen_ && shape.references.size() > 1 &&
        reference.apparent_type != "array") {
      for (const SchemaNode* node : shape.references) add_definition(*node->named_decl);
      report_controller_gen_difference(
          "has no type for this field, which an embedded struct also declares");
      return write_shape({.type = reference.apparent_type, .map_type = shape.map_type}, indent);
    }
    // A reference cannot override the list type of its target.
    if (!shape.list_type.empty()) {
      SchemaShape list = shapes_.read_definition_shape(*reference.named_decl);
      if (list.type == "array" &&
          shape.list_type != (list.list_type.empty() ? "atomic" : list.list_type)) {
        list.list_type = shape.list_type;
        if (shape.list_map_keys != nullptr) list.list_map_keys = shape.list_map_keys;
        if (!matches_controller_gen_) return write_list(list, indent);
        report_controller_gen_difference("ignores +listType on a field whose type is named");
      }
    }
    const std::string& name = add_definition(*reference.named_decl);
    if (name == kRawExtensionTypeName) return write_line(indent, "namedType", kAtomicTypeName);
    write_line(indent, "namedType", name);
    write_map_relationship(shape, indent);
  }

  void report_controller_gen_difference(std::string_view difference) const {
    if (!location_.file->get_package().is_in_main_module()) return;
    location_.file->report_diagnostic(
        location_.text, fmt::format("controller-gen's apply configuration schema {}", difference),
        "crdsmith gen writes a schema that agrees with the CRD", Diagnostic::Severity::Warning);
  }

  SchemaShapeReader shapes_;
  const bool matches_controller_gen_;
  std::map<const golang::TypeDecl*, std::string> names_;
  std::vector<const golang::TypeDecl*> unwritten_;
  golang::SourceLocation location_;  // The field or type that is being written.
  std::string out_;
};

}  // namespace

std::string format_schema_type_name(const golang::TypeDecl& decl) {
  const auto [domain, path] =
      formats::split_text_at_first_separator(decl.file->get_package().get_import_path(), '/');
  std::vector<std::string> parts = split_nonempty_parts(domain, '.');
  std::ranges::reverse(parts);
  parts.append_range(split_nonempty_parts(path, '/'));
  parts.emplace_back(decl.name);
  return join_strings(parts, ".");
}

std::string format_merge_schema(std::span<const SchemaRoot> roots, SchemaBuilder& builder,
                                bool matches_controller_gen) {
  return MergeSchemaWriter(builder, matches_controller_gen).format_schema(roots);
}

}  // namespace crdsmith::generators
