#include "support/random/random_schema.hpp"

#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

constexpr const char* kPreserve = "x-kubernetes-preserve-unknown-fields";

}  // namespace

Value RandomSchemas::make_object_schema(int depth) {
  Value schema = from_yaml("{type: object}");
  for (const char* name : {"a", "b", "c"}) {
    if (draw_boolean_with_odds(4)) continue;
    Value& property = schema.ensure("properties").ensure(name) = make_any_schema(depth - 1);
    if (draw_boolean_with_odds(5)) property.ensure("nullable") = true;
  }
  if (draw_boolean_with_odds(4)) schema.ensure(kPreserve) = true;
  return schema;
}

Value RandomSchemas::make_any_schema(int depth) {
  switch (engine_() % (depth > 0 ? 6 : 2)) {
    case 0:
      return from_yaml("{type: string}");
    case 1:
      return from_yaml("{type: integer}");
    case 2:
      return Value::map({{"type", "array"}, {"items", make_any_schema(depth - 1)}});
    case 3:
      return Value::map({{"type", "object"}, {"additionalProperties", make_any_schema(depth - 1)}});
    default:
      return make_object_schema(depth);
  }
}

Value RandomSchemas::mutate_schema(Value schema) {
  for (const char* inner : {"items", "additionalProperties"}) {
    if (Value* child = schema.find(inner)) *child = mutate_schema(*child);
  }
  if (!schema["properties"].is_map()) return schema;
  Value properties = Value::map();
  for (const auto& [name, property] : schema["properties"].members()) {
    if (draw_boolean_with_odds(10)) continue;
    Value& retained = properties.ensure(name) = mutate_schema(property);
    if (draw_boolean_with_odds(8)) retained.ensure("nullable") = !retained["nullable"].is_true();
  }
  schema.ensure("properties") = properties;
  if (draw_boolean_with_odds(8)) schema.erase(kPreserve);
  if (draw_boolean_with_odds(8)) schema.ensure(kPreserve) = true;
  return schema;
}

Value RandomSchemas::make_value(const Value& schema) {
  const std::string& type = schema["type"].text();
  if (schema["nullable"].is_true() && draw_boolean_with_odds(3)) return {};
  if (type == "string") return "text";
  if (type == "integer") return engine_();
  Value result = type == "array" ? Value::list() : Value::map();
  for (const char* key : {"k", "l"}) {
    if (draw_boolean_with_odds(3)) continue;
    if (type == "array") result.append(make_value(schema["items"]));
    if (const Value* values = schema.find("additionalProperties"))
      result.ensure(key) = make_value(*values);
    if (schema[kPreserve].is_true()) result.ensure(key) = from_yaml("{free: [1, {form: true}]}");
  }
  for (const auto& [name, property] : schema["properties"].members()) {
    if (!draw_boolean_with_odds(4)) result.ensure(name) = make_value(property);
  }
  return result;
}

}  // namespace crdsmith::testing
