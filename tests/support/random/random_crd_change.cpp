#include "support/random/random_crd_change.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/cluster/widgets.hpp"
#include "support/random/random.hpp"
#include "support/temporary_directory.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::testing {
namespace {

// Returns the choices for `name`: schemas for "nodes", scale subresources for "scales", and
// otherwise keywords for a node of that type, in which a string is a CEL validation rule.
const Value& get_mutation_choices(std::string_view name) {
  static const Value kChoices = from_yaml(R"yaml(
nodes:
  - {type: string, maxLength: 30}
  - {type: string, maxLength: 30}
  - {type: string, format: date-time}
  - {type: string, format: byte, maxLength: 30}
  - {type: integer}
  - {type: integer, minimum: 0, maximum: 10}
  - {type: integer, format: int32}
  - {type: integer, format: int64}
  - {type: string, format: k8s-short-name, maxLength: 70}
  - {type: number, format: float}
  - {type: number}
  - {type: boolean}
  - {x-kubernetes-int-or-string: true}
  - {x-kubernetes-preserve-unknown-fields: true}
  - {type: object, x-kubernetes-preserve-unknown-fields: true}
  - {type: object, x-kubernetes-preserve-unknown-fields: true, x-kubernetes-embedded-resource: true}
string: [{minLength: 1}, {maxLength: 1}, {maxLength: 40}, {pattern: '^[a-zA-Z]*$'}, {pattern: '.'},
         {enum: [a]}, {enum: [a, A]}, {enum: [a, A, b]}, {default: a}, {default: b},
         {format: date-time}, {format: byte}, {format: k8s-short-name}, {format: k8s-long-name},
         {not: {enum: [b]}},
         self == self, self == oldSelf, size(self) <= 40, "self != 'b'"]
integer: &numbers
  [{minimum: 0}, {minimum: 1}, {minimum: 0, exclusiveMinimum: true}, {minimum: -5}, {maximum: 1},
   {maximum: 2}, {maximum: 2, exclusiveMaximum: true}, {maximum: 2.5}, {maximum: 100},
   {multipleOf: 1}, {multipleOf: 2}, {multipleOf: 4}, {multipleOf: 0.1}, {multipleOf: 0.3},
   {enum: [1]}, {enum: [1, 2]}, {enum: [0, 1, 2]}, {default: 1}, {default: 2}, {type: number},
   {format: int32}, {format: int64}, {format: float}, {format: double}, {maximum: 2147483647},
   {maximum: 4294967295}, {minimum: -2147483648},
   {type: integer}, {anyOf: [{maximum: 1}, {minimum: 2}]}, {not: {enum: [3]}},
   self >= 0, self > -9, self <= 100, self == self, self == oldSelf, self >= oldSelf]
number: *numbers
boolean: [{enum: [true]}, {enum: [true, false]}, {default: true}, {default: false}, self || !self]
"": [{enum: [A]}, {enum: [A, é, 1]}, {default: A}, {default: 1}, {maxLength: 1}, {maximum: 100},
     {pattern: '^.$'}, {not: {enum: [b]}}, {anyOf: [{format: byte}, {minimum: 0}]},
     self == self, type(self) == int || type(self) == string]
array: [{minItems: 1}, {maxItems: 2}, {maxItems: 600}, {default: []}, {x-kubernetes-list-type: set},
        {x-kubernetes-list-type: atomic}, size(self) <= 600, "self.all(x, x == x)",
        "self.all(x, self.all(y, true))", self == oldSelf]
object: [{minProperties: 1}, {maxProperties: 1}, {maxProperties: 2}, {maxProperties: 9},
         {default: {}}, {required: [a]}, {required: [b]},
         {x-kubernetes-preserve-unknown-fields: true}, {x-kubernetes-embedded-resource: true},
         {oneOf: [{required: [a]}, {required: [b]}]}, {anyOf: [{required: [a]}, {required: [b]}]},
         {not: {required: [a, b]}}, has(self.a) || !has(self.a), "!has(self.b) || has(self.a)",
         "!has(self.c) || has(self.a)", has(self.a), self == oldSelf, "self.all(k, k != '')",
         size(self) <= 2]
root: [{required: [spec]}, {required: [status]}, {x-kubernetes-preserve-unknown-fields: true},
       has(self.status), "!has(self.status) || has(self.spec)"]
scales:
  - {specReplicasPath: .spec.a, statusReplicasPath: .status.a}
  - {specReplicasPath: .spec.c, statusReplicasPath: .status.c}
  - {specReplicasPath: .spec.b.a, statusReplicasPath: .status.c, labelSelectorPath: .status.b}
)yaml");
  return kChoices[name];
}

void toggle_member(Value& map, const char* key, const Value& value) {
  if (map[key].is_null()) {
    map.ensure(key) = value;
  } else {
    map.erase(key);
  }
}

class SchemaGenerator {
 public:
  explicit SchemaGenerator(std::uint32_t seed) : random_(seed) {}

  Value make_root() {
    Value root = Value::map({{"type", "object"}});
    root.ensure("properties").ensure("spec") = make_object(2);
    if (random_.draw_boolean_with_odds(2))
      root.ensure("properties").ensure("status") = make_object(1);
    for (std::size_t count = random_.pick_random_index(6); count > 0; --count) mutate(root);
    return root;
  }

  void mutate(Value& root) {
    std::vector<Value*> nodes;
    collect_nodes(root, nodes);
    Value& node = *nodes[random_.pick_random_index(nodes.size())];
    if (&node == &root) return add_keywords(root, get_mutation_choices("root"));
    switch (random_.pick_random_index(10)) {
      case 0:
        return toggle_member(node, "nullable", true);
      case 1:
      case 2:
        return remove_keyword(node);
      case 3:
        if (node["properties"].is_map()) return toggle_field(node);
        node = make_node(1);
        return;
      case 4:
        if (node["properties"].is_map()) return toggle_field(node);
        [[fallthrough]];
      default:
        add_keywords(node, get_mutation_choices(node["type"].text()));
    }
  }

 private:
  Value make_object(int depth) {
    Value object = Value::map({{"type", "object"}});
    object.ensure("properties").ensure("a") = make_node(depth - 1);
    if (!random_.draw_boolean_with_odds(3))
      object.ensure("properties").ensure("b") = make_node(depth - 1);
    return object;
  }

  Value make_node(int depth) {
    Value node = random_.pick_item(get_mutation_choices("nodes"));
    switch (depth > 0 ? random_.pick_random_index(7) : 3) {
      case 0:
        node = make_object(depth);
        break;
      case 1:
        node = Value::map({{"type", "array"}, {"maxItems", 3}, {"items", make_node(depth - 1)}});
        break;
      case 2:
        node = Value::map({{"type", "object"}, {"additionalProperties", make_node(depth - 1)}});
        break;
      default:
        break;
    }
    if (random_.draw_boolean_with_odds(6)) node.ensure("nullable") = true;
    if (random_.draw_boolean_with_odds(3))
      add_keywords(node, get_mutation_choices(node["type"].text()));
    return node;
  }

  void add_keywords(Value& node, const Value& choices) {
    const Value& choice = random_.pick_item(choices);
    if (choice.is_string())
      node.ensure("x-kubernetes-validations").append(Value::map({{"rule", choice}}));
    for (const auto& [key, value] : choice.members()) node.ensure(key) = value;
  }

  void remove_keyword(Value& node) {
    std::vector<std::string> keys;
    for (const auto& [key, value] : node.members()) {
      if (key != "type" && key != "items" && key != "properties") keys.push_back(key);
    }
    if (!keys.empty()) node.erase(keys[random_.pick_random_index(keys.size())]);
  }

  void toggle_field(Value& object) {
    const std::string key = random_.pick_text({"b", "c", "c"});
    toggle_member(object.ensure("properties"), key.c_str(), make_node(1));
  }

  Random random_;
};

class CrdGenerator {
 public:
  explicit CrdGenerator(std::uint32_t seed) : seed_(seed), random_(seed) {}

  Value make_crd() {
    // Few CRDs share an API group, because the API server checks all CRDs of a group for name
    // conflicts.
    Value crd = testing::make_crd(fmt::format("oracle{}.example.com", seed_ / 16),
                                  fmt::format("Widget{}x", seed_), {{"v1"}}, "v1");
    Value& version = get_versions(crd).items().front();
    get_schema(version) = SchemaGenerator(make_seed()).make_root();
    if (random_.draw_boolean_with_odds(2)) version.erase("subresources");
    if (random_.draw_boolean_with_odds(10)) toggle_scale(version);
    while (get_versions(crd).items().size() < 3 && random_.draw_boolean_with_odds(2))
      add_version(crd);
    if (random_.draw_boolean_with_odds(3)) change_crd_storage_version(crd);
    return crd;
  }

  void mutate(Value& crd) {
    Value& versions = get_versions(crd);
    Value& version = versions.items()[random_.pick_random_index(versions.items().size())];
    switch (random_.pick_random_index(20)) {
      case 0:
        return toggle_member(version.ensure("subresources"), "status", Value::map());
      case 1:
        return toggle_scale(version);
      case 2:
        version.ensure("served") = !version["served"].is_true();
        return;
      case 3:
        return add_version(crd);
      case 4:
        versions = Value::list({versions.items().begin() + 1, versions.items().end()});
        return;
      case 5:
      case 6:
      case 7:
        return change_crd_storage_version(crd);
      case 8:
      case 9:
      case 10:
      case 11:
        return SchemaGenerator(make_seed()).mutate(get_schema(version));
      default:
        // The shared seed applies the same mutation to equal schemas.
        for (const std::uint32_t seed = make_seed(); Value& each : versions.items())
          SchemaGenerator(seed).mutate(get_schema(each));
    }
  }

  bool draw_boolean_with_odds(std::size_t count) { return random_.draw_boolean_with_odds(count); }

 private:
  static Value& get_versions(Value& crd) { return crd.ensure("spec").ensure("versions"); }
  static Value& get_schema(Value& version) {
    return version.ensure("schema").ensure("openAPIV3Schema");
  }

  std::uint32_t make_seed() {
    return static_cast<std::uint32_t>(random_.pick_random_index(1U << 31U));
  }

  void toggle_scale(Value& version) {
    toggle_member(version.ensure("subresources"), "scale",
                  random_.pick_item(get_mutation_choices("scales")));
  }

  void add_version(Value& crd) {
    Value version = get_versions(crd).items().back();
    version.ensure("name") = fmt::format("v{}", version["name"].text().back() - '0' + 1);
    version.ensure("storage") = false;
    version.ensure("served") = !random_.draw_boolean_with_odds(8);
    for (std::size_t count = random_.pick_random_index(3); count > 0; --count)
      SchemaGenerator(make_seed()).mutate(get_schema(version));
    get_versions(crd).append(std::move(version));
  }

  void change_crd_storage_version(Value& crd) {
    const std::span<Value> versions = get_versions(crd).items();
    const Value* storage = &versions[random_.pick_random_index(versions.size())];
    for (Value& version : versions) version.ensure("storage") = &version == storage;
  }

  std::uint32_t seed_;
  Random random_;
};

// Used only to filter inputs: a `crd` that the API server rejects would test nothing except that
// rejection.
bool is_likely_valid(const Value& crd, k8s::KubernetesVersion kubernetes_version) {
  return validation::check_crd(schema::Crd(crd), kubernetes_version).empty();
}

}  // namespace

void collect_nodes(Value& node, std::vector<Value*>& nodes) {
  nodes.push_back(&node);
  for (const Member& member : node["properties"].members())
    collect_nodes(node.ensure("properties").ensure(member.key), nodes);
  for (const char* key : {"items", "additionalProperties"}) {
    if (node[key].is_map()) collect_nodes(node.ensure(key), nodes);
  }
}

CrdChange make_random_crd_change(std::uint32_t seed, k8s::KubernetesVersion kubernetes_version) {
  CrdGenerator generator(seed);
  Value old_crd = generator.make_crd();
  while (!is_likely_valid(old_crd, kubernetes_version)) old_crd = generator.make_crd();
  while (true) {
    Value new_crd = old_crd;
    generator.mutate(new_crd);
    if (new_crd["spec"]["versions"].items().empty()) continue;
    if (generator.draw_boolean_with_odds(4)) generator.mutate(new_crd);
    if (new_crd == old_crd) continue;
    if (!is_likely_valid(new_crd, kubernetes_version)) {
      if (!generator.draw_boolean_with_odds(10)) continue;
    } else if (generator.draw_boolean_with_odds(3)) {
      std::swap(old_crd, new_crd);
    }
    return {schema::Crd(std::move(old_crd)), schema::Crd(std::move(new_crd))};
  }
}

}  // namespace crdsmith::testing
