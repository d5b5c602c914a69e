#include "support/random/random_constraints.hpp"

#include "schema/schema.hpp"
#include "support/random/random_rules.hpp"
#include "support/random/random_values.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

const Value& get_keyword_choices(std::string_view name) {
  static const Value kChoices = from_yaml(R"(
scalars: [{type: string, maxLength: 60}, {type: string, maxLength: 60}, {type: integer},
          {type: number}, {type: boolean}]
loose:
  - {x-kubernetes-int-or-string: true, maxLength: 60}
  - {x-kubernetes-int-or-string: true, maxLength: 60, anyOf: [{type: integer}, {type: string}]}
  - {x-kubernetes-preserve-unknown-fields: true}
  - {type: object, additionalProperties: true}
  - {type: object, additionalProperties: false}
string: [{minLength: 1}, {minLength: 3}, {maxLength: 1}, {maxLength: 3}, {pattern: "^[a-z]+$"},
         {pattern: 'b|\d'}, {pattern: '^\pL*$'}, {enum: [a, A, "<a&b>"]}, {format: hostname},
         {format: k8s-short-name}]
integer: &numbers [{minimum: 1}, {minimum: 0.5}, {minimum: 0, exclusiveMinimum: true}, {maximum: 10},
          {maximum: 2.5, exclusiveMaximum: true}, {maximum: 1000000}, {multipleOf: 2},
          {multipleOf: 2.5}, {multipleOf: 0.1}, {enum: [1, 2, 10]}, {format: int32}, {format: date},
          {format: int64}, {format: float}, {format: int32, maximum: 4294967295}]
number: *numbers
boolean: [{enum: [true]}]
array: [{minItems: 1}, {minItems: 2}, {maxItems: 1}, {maxItems: 2}]
object: [{minProperties: 1}, {minProperties: 2}, {maxProperties: 1}, {maxProperties: 3}]
"": [{pattern: "%$"}, {minimum: 2}, {enum: [1, a, 1.5, [a], {a: 1}]}]
)");
  return kChoices[name];
}

void merge_keywords(Value& schema, const Value& keywords) {
  for (const auto& [key, value] : keywords.members()) schema.ensure(key) = value;
}

class ConstrainedSchemaGenerator {
 public:
  explicit ConstrainedSchemaGenerator(Random& random) : random_(random) {}

  Value make_root() {
    Value schema = Value::map({{"type", "object"}});
    Value& properties = schema.ensure("properties");
    properties.ensure("spec") = add_constraints(make_object(3, true), true);
    properties.ensure("status") = add_constraints(make_object(1, true), true);
    if (random_.draw_boolean_with_odds(4)) {
      properties.ensure("metadata") =
          from_yaml("{type: object, properties: {name: {type: string, pattern: '^[^q]*$'}}}");
    }
    if (random_.draw_boolean_with_odds(3)) schema.ensure("required").append("spec");
    if (random_.draw_boolean_with_odds(6))
      schema.ensure("x-kubernetes-preserve-unknown-fields") = true;
    add_rules(schema, true);
    return schema;
  }

 private:
  Value make_object(int depth, bool has_old) {
    Value schema = Value::map({{"type", "object"}});
    for (const char* key : {"a", "b", "c-d", "e.f", "namespace"}) {
      if (random_.draw_boolean_with_odds(2) && (key[0] != 'a' || random_.draw_boolean_with_odds(4)))
        continue;
      schema.ensure("properties").ensure(key) = make_node(depth - 1, has_old);
      if (random_.draw_boolean_with_odds(5)) schema.ensure("required").append(key);
    }
    if (random_.draw_boolean_with_odds(8))
      schema.ensure("x-kubernetes-preserve-unknown-fields") = true;
    if (random_.draw_boolean_with_odds(8)) schema.ensure("x-kubernetes-map-type") = "atomic";
    return schema;
  }

  Value make_associative_list(int depth, bool has_old) {
    Value items = make_object(depth, has_old);
    Value list = from_yaml("{type: array, maxItems: 6, x-kubernetes-list-type: map}");
    for (const char* key : {"id", "port"}) {
      Value& field = items.ensure("properties").ensure(key) =
          random_.pick_item(get_keyword_choices("scalars"));
      if (random_.draw_boolean_with_odds(3)) add_default(field);
      if (field["default"].is_null()) items.ensure("required").append(key);
      list.ensure("x-kubernetes-list-map-keys").append(key);
      if (random_.draw_boolean_with_odds(2)) break;
    }
    add_rules(items, has_old);
    list.ensure("items") = items;
    return list;
  }

  Value make_set() {
    Value list = from_yaml("{type: array, maxItems: 6, x-kubernetes-list-type: set}");
    Value& items = list.ensure("items") = random_.pick_item(get_keyword_choices("scalars"));
    if (random_.draw_boolean_with_odds(4)) {
      items = Value::map({{"type", "object"},
                          {"x-kubernetes-map-type", "atomic"},
                          {"properties", Value::map({{"a", items}})}});
    }
    add_rules(items, false);
    return list;
  }

  Value make_base_schema(int depth, bool has_old) {
    switch (random_.pick_random_index(depth > 0 ? 14 : 6)) {
      case 0:
        return random_.pick_item(get_keyword_choices("loose"));
      case 1:
        return Value::map({{"type", "string"},
                           {"maxLength", 60},
                           {"format", random_.pick_item(get_sampled_formats())}});
      case 6:
        return Value::map(
            {{"type", "array"}, {"maxItems", 6}, {"items", make_node(depth - 1, false)}});
      case 7:
        return make_set();
      case 8:
      case 9:
        return make_associative_list(depth - 1, has_old);
      case 10:
        return Value::map({{"type", "object"},
                           {"maxProperties", 6},
                           {"additionalProperties", make_node(depth - 1, has_old)}});
      case 11: {
        Value resource = make_object(depth - 1, has_old);
        resource.ensure("x-kubernetes-embedded-resource") = true;
        if (!resource["properties"].is_map()) {
          resource.ensure("x-kubernetes-preserve-unknown-fields") = true;
        }
        return resource;
      }
      case 12:
      case 13:
        return make_object(depth, has_old);
      default:
        return random_.pick_item(get_keyword_choices("scalars"));
    }
  }

  Value make_node(int depth, bool has_old) {
    Value schema = make_base_schema(depth, has_old);
    if (random_.draw_boolean_with_odds(6)) schema.ensure("nullable") = true;
    return add_constraints(std::move(schema), has_old);
  }

  Value add_constraints(Value schema, bool has_old) {
    while (random_.draw_boolean_with_odds(3))
      merge_keywords(schema, random_.pick_item(get_keyword_choices(schema["type"].text())));
    if (random_.draw_boolean_with_odds(6) && schema["anyOf"].is_null())
      merge_keywords(schema, make_combinator(schema));
    add_rules(schema, has_old);
    if (random_.draw_boolean_with_odds(4)) add_default(schema);
    return schema;
  }

  // Returns a schema with only value validations, as `allOf`, `anyOf`, `oneOf` and `not` require.
  Value make_constraint(const Value& schema) {
    if (random_.draw_boolean_with_odds(10)) return make_combinator(schema);
    const auto properties = schema["properties"].members();
    if (!properties.empty() && !random_.draw_boolean_with_odds(4)) {
      const auto& [key, property] = properties[random_.pick_random_index(properties.size())];
      if (random_.draw_boolean_with_odds(2)) return Value::map({{"required", Value::list({key})}});
      return Value::map({{"properties", Value::map({{key, make_constraint(property)}})}});
    }
    if (schema["items"].is_map() && random_.draw_boolean_with_odds(2)) {
      return Value::map({{"items", make_constraint(schema["items"])}});
    }
    return random_.pick_item(get_keyword_choices(schema["type"].text()));
  }

  Value make_combinator(const Value& schema) {
    const std::string keyword =
        random_.pick_text({"allOf", "anyOf", "anyOf", "oneOf", "oneOf", "not"});
    if (keyword == "not") return Value::map({{keyword, make_constraint(schema)}});
    return Value::map({{keyword, Value::list({make_constraint(schema), make_constraint(schema)})}});
  }

  void add_rules(Value& schema, bool has_old) {
    while (random_.draw_boolean_with_odds(4)) {
      Value rule = make_random_rule(random_, schema, has_old);
      if (!rule.is_null()) schema.ensure("x-kubernetes-validations").append(std::move(rule));
    }
  }

  // The API server accepts a default only if it is valid without pruning or defaulting, both for a
  // create and for an update with an equal old value.
  void add_default(Value& schema) {
    const auto parent =
        schema::Schema::compile_root(Value::map({{"properties", Value::map({{"it", schema}})}}));
    const schema::Schema& node = parent.properties.at("it");
    const validation::ValueValidator validator;
    const Value value = RandomValues(random_).make_likely_valid_value(node);
    Value admitted = value;
    if (!value.is_null() && validator.admit(admitted, node).empty() &&
        validator.check_constraints(value, node).empty() &&
        validator.check_rules(value, node).empty() &&
        validator.check_rules(value, node, {}, &value).empty()) {
      schema.ensure("default") = value;
    }
  }

  Random& random_;
};

}  // namespace

Value make_random_constrained_schema(Random& random) {
  return ConstrainedSchemaGenerator(random).make_root();
}

}  // namespace crdsmith::testing
