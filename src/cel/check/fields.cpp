#include "cel/check/fields.hpp"

#include <utility>

#include "cel/program.hpp"

namespace crdsmith::cel {
namespace {

using schema::Schema;

const Schema* find_property(const Schema* map, std::string_view key) {
  if (map == nullptr) return nullptr;
  const auto property = map->properties.find(key);
  return property != map->properties.end() ? &property->second : nullptr;
}

// The schema of `resource` determines the visible metadata fields only if this returns true.
bool has_identity_properties(const Schema& resource) {
  const Schema* metadata = find_property(&resource, "metadata");
  return find_property(&resource, "kind") != nullptr &&
         find_property(&resource, "apiVersion") != nullptr &&
         find_property(metadata, "name") != nullptr &&
         find_property(metadata, "generateName") != nullptr;
}

const Schema& get_identity_schema() {
  static const Schema kIdentity = [] {
    const Schema text{.type = Schema::Type::String};
    Schema metadata{.type = Schema::Type::Map};
    metadata.properties = {{"name", text}, {"generateName", text}};
    Schema resource;
    resource.properties = {{"apiVersion", text}, {"kind", text}, {"metadata", metadata}};
    return resource;
  }();
  return kIdentity;
}

}  // namespace

const Schema* find_visible_member(const Schema& map, std::string_view key) {
  if (&map == &Schema::get_untyped_schema()) return &map;
  if (map.has_value_schema) return map.additional_properties.get();
  if (map.is_resource) {
    const Schema* implied = find_property(&get_identity_schema(), key);
    if (implied != nullptr && !has_identity_properties(map)) return implied;
  }
  return find_property(&map, key);
}

Type make_optional_type(Type type) {
  return {.kind = Kind::Optional, .parameters = {std::move(type)}};
}

std::optional<Type> get_schema_type(const Schema& schema) {
  if (schema.is_int_or_string || &schema == &Schema::get_untyped_schema()) return Type{Kind::Dyn};
  switch (schema.type) {
    case Schema::Type::Boolean:
      return Type{Kind::Bool};
    case Schema::Type::Number:
      return Type{schema.is_integer ? Kind::Int : Kind::Double};
    case Schema::Type::String:
      if (schema.format == "byte") return Type{Kind::Bytes};
      if (schema.format == "duration") return Type{Kind::Duration};
      if (schema.format == "date" || schema.format == "date-time") return Type{Kind::Timestamp};
      return Type{Kind::String};
    case Schema::Type::List:
      if (!schema.items) break;
      return get_schema_type(*schema.items).transform([](Type item) {
        return Type{.kind = Kind::List, .parameters = {std::move(item)}};
      });
    case Schema::Type::Map:
      if (has_fields(schema)) return Type{.kind = Kind::Object, .object = &schema};
      return get_schema_type(*schema.additional_properties).transform([](Type value) {
        return Type{.kind = Kind::Map, .parameters = {{Kind::String}, std::move(value)}};
      });
    case Schema::Type::Any:
      break;
  }
  return std::nullopt;
}

}  // namespace crdsmith::cel
