#include "schema/schema.hpp"

#include "k8s/object_meta.hpp"

namespace crdsmith::schema {
namespace {

Schema::Type parse_type(std::string_view name) {
  if (name == "object") return Schema::Type::Map;
  if (name == "array") return Schema::Type::List;
  if (name == "string") return Schema::Type::String;
  if (name == "integer" || name == "number") return Schema::Type::Number;
  return name == "boolean" ? Schema::Type::Boolean : Schema::Type::Any;
}

Schema::ListType parse_list_type(std::string_view name) {
  if (name == "map") return Schema::ListType::Map;
  return name == "set" ? Schema::ListType::Set : Schema::ListType::Atomic;
}

// The API server retains ObjectMeta's fields in a resource's metadata, regardless of the schema.
const Schema& get_object_meta_schema() {
  static const Schema kObjectMeta = [] {
    Schema meta{.type = Schema::Type::Map, .nullable = true};
    for (const k8s::ObjectMetaField& field : k8s::kObjectMetaFields) {
      meta.properties.emplace(field.name, Schema::get_untyped_schema());
    }
    return meta;
  }();
  return kObjectMeta;
}

Schema compile_schema(const Value& node, bool in_preserving_list = false);

void add_constraints(const Value& node, Schema& schema) {
  const auto compile_all = [](const Value& nodes, std::vector<Schema>& schemas) {
    for (const Value& child : nodes.items()) schemas.push_back(compile_schema(child));
  };
  for (const auto& [keyword, value] : node.members()) {
    const std::string_view key = keyword;
    if (value.is_null() || key == "description" || key == "properties") continue;
    if (key == "type") schema.is_integer = value.text() == "integer";
    if (key == "x-kubernetes-int-or-string") schema.is_int_or_string = value.is_true();
    if (key == "format") schema.format = value.text();
    if (key == "pattern") schema.pattern = value.text();
    if (key == "enum") schema.enum_values = value;
    if (key == "minimum") schema.minimum = {value.real(), node["exclusiveMinimum"].is_true()};
    if (key == "maximum") schema.maximum = {value.real(), node["exclusiveMaximum"].is_true()};
    if (key == "multipleOf") schema.multiple_of = value.real();
    if (key == "minLength") schema.length.min = value.integer();
    if (key == "maxLength") schema.length.max = value.integer();
    if (key == "minItems") schema.item_count.min = value.integer();
    if (key == "maxItems") schema.item_count.max = value.integer();
    if (key == "minProperties") schema.member_count.min = value.integer();
    if (key == "maxProperties") schema.member_count.max = value.integer();
    if (key == "required") schema.required = value.texts();
    if (key == "allOf") compile_all(value, schema.all_of);
    if (key == "anyOf") compile_all(value, schema.any_of);
    if (key == "oneOf") compile_all(value, schema.one_of);
    if (key == "not") schema.not_schema = std::make_shared<Schema>(compile_schema(value));
    if (key == "x-kubernetes-validations") schema.x_validations = value;
  }
}

Schema compile_schema(const Value& node, bool in_preserving_list) {
  Schema schema{
      .type = parse_type(node["type"].text()),
      .nullable = node["nullable"].is_true(),
      .default_value = node["default"],
      .preserves_unknown_fields =
          in_preserving_list || node["x-kubernetes-preserve-unknown-fields"].is_true(),
      .is_resource = node["x-kubernetes-embedded-resource"].is_true(),
      .is_atomic_map = node["x-kubernetes-map-type"].text() == "atomic",
      .list_type = parse_list_type(node["x-kubernetes-list-type"].text()),
      .list_keys = node["x-kubernetes-list-map-keys"].texts(),
      .exclusive_pairs = find_exclusive_pairs(node),
  };
  for (const auto& [name, property] : node["properties"].members()) {
    schema.properties.emplace_hint(schema.properties.end(), name, compile_schema(property));
  }
  // `additionalProperties: true` preserves a member, but prunes the maps nested in it.
  if (const Value& additional = node["additionalProperties"]; !additional.is_null()) {
    Schema values = compile_schema(additional);
    values.nullable = values.nullable || !additional.is_map();
    schema.has_value_schema = additional.is_map();
    schema.forbids_additional_properties = !additional.is_map() && !additional.is_true();
    schema.additional_properties = std::make_shared<Schema>(std::move(values));
  }
  if (node["items"].is_map()) {
    schema.items =
        std::make_shared<Schema>(compile_schema(node["items"], schema.preserves_unknown_fields));
  }
  add_constraints(node, schema);
  return schema;
}

}  // namespace

Schema Schema::compile_root(const Value& openapi) {
  Schema root = compile_schema(openapi);
  root.is_resource = true;
  return root;
}

const Schema& Schema::get_untyped_schema() {
  static const Schema kUntyped{.nullable = true, .preserves_unknown_fields = true};
  return kUntyped;
}

const Schema* Schema::find_member(std::string_view key) const {
  if (is_resource && key == "metadata") return &get_object_meta_schema();
  if (is_resource && (key == "apiVersion" || key == "kind")) return &get_untyped_schema();
  const auto property = properties.find(key);
  return property != properties.end() ? &property->second : find_additional_properties();
}

const Schema* Schema::find_additional_properties() const {
  if (additional_properties) return additional_properties.get();
  return preserves_unknown_fields ? &get_untyped_schema() : nullptr;
}

const Schema& Schema::get_item_schema() const {
  static const Schema kWithoutMembers{.nullable = true};
  if (items) return *items;
  return preserves_unknown_fields ? get_untyped_schema() : kWithoutMembers;
}

}  // namespace crdsmith::schema
