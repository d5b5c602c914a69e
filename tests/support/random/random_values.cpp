#include "support/random/random_values.hpp"

#include <algorithm>
#include <vector>

#include "schema/walk.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using schema::Schema;

const Value& get_value_samples(std::string_view name) {
  static const Value kSamples = from_yaml(R"yaml(
integer: [0, 1, 2, 3, 4, 5, 6, 10, 12, 65, 100, -1, -3, 2147483648, 9007199254740993]
number: [0, 1, 2, 3, 10, -1, 0.5, 1.5, 2.5, 0.3, -0.25, 4.0, 0.00001, 1234567.5, 1.0e+22]
string: ["", a, b, A, ab, abc, abcdef, "a-b", "12", "50%", "é", "日本語", "a b", "<a&b>", "a\"\n\u00a0"]
junk: [null, null, true, 0, 1, -7, 65, 1.5, "", a, "Not Valid!", abcdefghijklmnop, [], [a], [1, 1],
       [null], {}, {a: 1}, {z: {a: b}}]
formats:
  bsonobjectid: [507f1f77bcf86cd799439011, 507f]
  byte: [YQ==, YWJj, "", YQ]
  cidr: [10.0.0.0/8, "::1/128", 10.0.0.0/33]
  creditcard: ["4111 1111 1111 1111", "4111111111111112"]
  date: ["2024-02-29", "1999-12-31", "2023-02-29"]
  date-time: ["2024-01-02T03:04:05Z", "1999-12-31T23:59:59.5+02:00", "2024-01-02T25:00:00Z"]
  duration: [1h, 90s, 1h30m, 2 days, soon]
  email: [a@example.com, "A <a@example.com>", a@]
  hexcolor: ["#fff", a0b1c2, "#ff"]
  hostname: [example.com, localhost, -a.com]
  ipv4: [10.0.0.1, 192.168.01.1, 256.0.0.1]
  ipv6: ["::1", "2001:db8::a", "1::2::3"]
  isbn: ["0321751043", 978-0321751041, "0321751044"]
  k8s-short-name: [abc, a.b]
  mac: ["00:11:22:33:44:55", "00:11"]
  password: [secret]
  rgbcolor: ["rgb(1, 2, 3)", "rgb(256,0,0)"]
  ssn: [123-45-6789, "12"]
  unheard-of: [anything]
  uri: ["https://example.com/a?b", /path, no scheme]
  uuid: [123e4567-e89b-12d3-a456-426614174000, 123e4567]
  uuid4: [123e4567-e89b-42d3-a456-426614174000, 123e4567-e89b-12d3-a456-426614174000]
good metadata:
  - {labels: {app: web, example.com/tier: ""}}
  - {labels: {app: null}, annotations: {}}
  - {annotations: {Example.com/Note: any text}}
  - {finalizers: [example.com/cleanup, plain]}
  - {finalizers: [], generateName: "", labels: null}
  - {generateName: web-}
  - {generation: 7}
  - ownerReferences:
      - {apiVersion: v1, kind: Pod, name: p, uid: u, controller: true}
      - {apiVersion: v1, kind: Pod, name: q, uid: v, controller: false}
bad metadata:
  - {labels: {"a b": "-"}}
  - {labels: {a: 1}}
  - {labels: [a]}
  - {annotations: {a/b/c: ""}}
  - {annotations: {a: true}}
  - {finalizers: [orphan, foregroundDeletion]}
  - {finalizers: ["a b", null]}
  - {finalizers: a}
  - {generateName: A/-}
  - {generation: -1}
  - {generation: 1.5}
  - {lables: {a: b}}
  - {ownerReferences: [{kind: Pod, colour: red}]}
  - {ownerReferences: [{name: 1}]}
  - {ownerReferences: [{apiVersion: v1, kind: Event, name: e, uid: u}]}
  - ownerReferences:
      - {apiVersion: v1, kind: Pod, name: p, uid: u, controller: true}
      - {apiVersion: v1, kind: Pod, name: q, uid: v, controller: true}
)yaml");
  return kSamples[name];
}

}  // namespace

Value get_sampled_formats() {
  Value names = Value::list();
  for (const Member& format : get_value_samples("formats").members()) names.append(format.key);
  return names;
}

Value make_random_scalar(Random& random, const Schema& node) {
  if (node.is_int_or_string)
    return random.pick_item(
        get_value_samples(random.draw_boolean_with_odds(2) ? "integer" : "string"));
  if (node.type == Schema::Type::Boolean) return random.draw_boolean_with_odds(2);
  if (node.type == Schema::Type::Number) {
    return random.pick_item(get_value_samples(node.is_integer ? "integer" : "number"));
  }
  if (node.type != Schema::Type::String) return random.pick_item(get_value_samples("junk"));
  const Value* formatted = get_value_samples("formats").find(node.format);
  return random.pick_item(formatted != nullptr ? *formatted : get_value_samples("string"));
}

Value RandomValues::make_metadata() {
  return random_.pick_item(
      get_value_samples(random_.draw_boolean_with_odds(4) ? "bad metadata" : "good metadata"));
}

Value RandomValues::make_map(const Schema& node) {
  Value result = Value::map();
  for (const auto& [key, property] : node.properties) {
    const bool is_required = std::ranges::contains(node.required, key);
    if (is_required || !random_.draw_boolean_with_odds(3))
      result.ensure(key) = make_likely_valid_value(property);
  }
  for (const char* key : {"k", "l.m", "n"}) {
    const Schema* other = node.find_additional_properties();
    if (other != nullptr && random_.draw_boolean_with_odds(2))
      result.ensure(key) = make_likely_valid_value(*other);
  }
  if (!node.is_resource) return result;
  result.ensure("apiVersion") = random_.draw_boolean_with_odds(20) ? "a/b/c" : "example.com/v1";
  result.ensure("kind") = random_.draw_boolean_with_odds(20) ? "Not_A_Kind" : "Thing";
  if (random_.draw_boolean_with_odds(3)) result.ensure("metadata") = make_metadata();
  if (random_.draw_boolean_with_odds(2))
    result.ensure("metadata").ensure("name") = random_.pick_text({"a", "B", "a%", ""});
  return result;
}

Value RandomValues::make_candidate(const Schema& node) {
  if (random_.draw_boolean_with_odds(node.nullable ? 5 : 60)) return {};
  if (node.enum_values.is_list() && !random_.draw_boolean_with_odds(10))
    return random_.pick_item(node.enum_values);
  if (node.type == Schema::Type::Map) return make_map(node);
  if (node.type != Schema::Type::List) return make_random_scalar(random_, node);
  Value list = Value::list();
  for (std::size_t remaining_count = random_.pick_random_index(4); remaining_count > 0;
       --remaining_count)
    list.append(make_likely_valid_value(node.get_item_schema()));
  return list;
}

Value RandomValues::make_likely_valid_value(const Schema& node) {
  const bool is_compound = node.type == Schema::Type::Map || node.type == Schema::Type::List;
  for (int remaining_attempts = is_compound ? 3 : 6;;) {
    Value value = make_candidate(node);
    Value admitted = value;
    if (--remaining_attempts == 0 || validator_.admit(admitted, node).empty()) return value;
  }
}

Value RandomValues::make_update(Value value, const Schema& node) {
  const auto revise = [&](const schema::FieldPath& path, Value& part, const Schema* inner) {
    if (inner == nullptr || path.key == "metadata" || inner == &Schema::get_untyped_schema())
      return false;
    if (random_.draw_boolean_with_odds(4)) std::ranges::reverse(part.items());
    if (path.parent == nullptr || !random_.draw_boolean_with_odds(8)) return true;
    part = make_likely_valid_value(*inner);
    return false;
  };
  schema::walk_value(value, &node, {}, revise);
  return value;
}

void RandomValues::corrupt_value(Value& value) {
  std::vector<Value*> parts;
  schema::walk_value(value, &Schema::get_untyped_schema(), {},
                     [&](const schema::FieldPath&, Value& part, const auto*) {
                       parts.push_back(&part);
                       return true;
                     });
  Value& part = *parts[random_.pick_random_index(parts.size())];
  if (part.is_map() && random_.draw_boolean_with_odds(3)) {
    part.ensure(random_.pick_text({"z", "a", "kind"})) =
        random_.pick_item(get_value_samples("junk"));
  } else if (!part.members().empty() && random_.draw_boolean_with_odds(2)) {
    part.erase(std::string(part.members()[random_.pick_random_index(part.members().size())].key));
  } else if (!part.items().empty() && !random_.draw_boolean_with_odds(3)) {
    part.append(random_.pick_item(part));
  } else if ((part.is_number() || part.is_string()) && random_.draw_boolean_with_odds(2)) {
    part = random_.pick_item(get_value_samples(part.type_name()));
  } else {
    part = random_.pick_item(get_value_samples("junk"));
  }
}

}  // namespace crdsmith::testing
