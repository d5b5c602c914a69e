#include "support/random/random_requests.hpp"

#include "encoding/json/json.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

// Returns the sample values for `name`. A string that starts with @ represents a float with no
// fractional part, which a Value would serialize as an integer.
const Value& get_input_samples(std::string_view name) {
  static const Value kSamples = from_yaml(R"yaml(
string: [a, a, A, b, "", é, abc, "1"]
date-time: ["2020-01-01T00:00:00Z", "2020-01-01t00:00:00z", "2020-01-01T00:00:00.5+01:00"]
byte: [YQ==, YWJj, +/+/]
k8s-short-name: &names [a, a, b, a-b, a.b, A, "-", aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa]
k8s-long-name: *names
integer: [0, 1, 1, 2, 2, 3, 4, 10, 101, -1, -7, "@1.0", "@0.0", 1.000000001, 2.000000001,
          0.9999999995, 2147483647, 2147483648, -2147483649, 4000000000.5]
number: [0, 1, 1, 2, 3, 4, 101, -1, -0.5, 0.3, 0.5, 0.9, 1.5, 2.25, 2.75, "@1.0", 2.000000001,
         1000000000000000.5, 3.0e+38, 1.0e+39]
boolean: [true, false]
int-or-string: [A, b, é, abc, YQ==, 1, 65, 98, 233, -1, "@1.0", 1.000000001]
any: [A, b, abc, 1, 65, 98, -1, 1.5, true, [], [null], [a, a], {}, {a: 1}, {a: null}, {c: {a: b}}]
metadata: [{}, {name: a}, {name: a, labels: {}}, {labels: {a: b}}, {creationTimestamp: null}]
)yaml");
  return kSamples[name];
}

Value make_map(const Value& node, Random& random) {
  Value map = Value::map();
  for (const auto& [key, property] : node["properties"].members()) {
    if (!random.draw_boolean_with_odds(4)) map.ensure(key) = make_random_input(property, random);
  }
  const Value& entry = node["additionalProperties"];
  for (const char* key : {"a", "b", "c"}) {
    const bool is_allowed =
        entry.is_map() || node["x-kubernetes-preserve-unknown-fields"].is_true();
    if (is_allowed && node["properties"][key].is_null() && random.draw_boolean_with_odds(2))
      map.ensure(key) = make_random_input(entry, random);
  }
  if (node["x-kubernetes-embedded-resource"].is_true()) {
    map.ensure("apiVersion") = "v1";
    map.ensure("kind") = "Thing";
    if (!random.draw_boolean_with_odds(3))
      map.ensure("metadata") = random.pick_item(get_input_samples("metadata"));
  }
  return map;
}

Value make_list(const Value& node, Random& random) {
  const auto max_count = static_cast<std::size_t>(node["maxItems"].integer());
  if (max_count > 3 && random.draw_boolean_with_odds(8))
    return Value::list(std::vector(max_count, make_random_input(node["items"], random)));
  Value list = Value::list();
  for (std::size_t count = random.pick_random_index(4); count > 0; --count)
    list.append(make_random_input(node["items"], random));
  return list;
}

}  // namespace

Value make_random_input(const Value& node, Random& random) {
  if (random.draw_boolean_with_odds(7)) return {};
  if (node["enum"].is_list() && random.draw_boolean_with_odds(2))
    return random.pick_item(node["enum"]);
  const std::string& type = node["type"].text();
  if (type == "object") return make_map(node, random);
  if (type == "array") return make_list(node, random);
  if (const Value& samples = get_input_samples(node["format"].text()); samples.is_list())
    return random.pick_item(samples);
  if (node["x-kubernetes-int-or-string"].is_true())
    return random.pick_item(get_input_samples("int-or-string"));
  return random.pick_item(get_input_samples(type.empty() ? "any" : type));
}

std::string serialize_input(const Value& input) {
  return replace_all(replace_all(to_json(input), R"("@1.0")", "1.0"), R"("@0.0")", "0.0");
}

}  // namespace crdsmith::testing
