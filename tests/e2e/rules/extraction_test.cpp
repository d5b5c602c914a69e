#include <random>

#include "e2e/cluster_test.hpp"
#include "fieldpath/managed_fields.hpp"
#include "fieldpath/overlay.hpp"

namespace crdsmith::testing {
namespace {

constexpr const char* kExtractionFields = R"(
        size: {type: integer}, args: {type: array, items: {type: string}},
        tags: {type: array, items: {type: string}, x-kubernetes-list-type: set},
        labels: {type: object, additionalProperties: {type: string}},
        whole: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic},
        free: {type: object, x-kubernetes-preserve-unknown-fields: true},
        ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name, port],
          items: {type: object, required: [name, port], properties: {name: {type: string},
            port: {type: integer}, a: {type: string}, b: {type: string}}}})";

// Returns a random partial spec. No two results have different values for a field, so field
// managers share fields without conflicts.
Value make_random_partial_spec(std::mt19937& engine) {
  const auto pick_subset = [&](const std::vector<std::string>& choices) {
    std::vector<std::string> chosen;
    for (const std::string& choice : choices) {
      if (engine() % 2 == 0) chosen.push_back(choice);
    }
    return join_strings(chosen);
  };
  const std::string first = "{name: 'a<\"b', port: 1, " + pick_subset({"a: x", "b: x"}) + "}";
  const std::string second = "{name: c, port: 2, " + pick_subset({"a: z", "b: z"}) + "}";
  return from_yaml(
      "{" +
      pick_subset(
          {"size: 1", "args: [a, b]", "whole: {a: x, b: x}",
           "tags: [" + pick_subset({"a", "b", "é"}) + "]",
           "labels: {" + pick_subset({"a: x", "b.c/d: x"}) + "}",
           "free: {" + pick_subset({"l: [1]", "m: {" + pick_subset({"a: 1", "b: 2"}) + "}"}) + "}",
           "ports: [" + pick_subset({first, second}) + "]"}) +
      "}");
}

// The API server records neither the order of these lists nor a field manager for an empty one.
Value normalize_untracked_lists(Value spec) {
  for (const char* name : {"tags", "ports"}) {
    if (spec[name].items().empty()) spec.erase(name);
    if (Value* list = spec.find(name))
      std::ranges::sort(list->items(), {}, [](const Value& item) { return to_json(item); });
  }
  return spec;
}

using Extraction = ClusterTest;

TEST_F(Extraction, ReturnsTheFieldsThatEachManagerApplied) {
  const Value crd = widgets_.build_crd({{"v1", kExtractionFields}}, "v1");
  widgets_.install_crd(crd);
  const schema::Schema schema = schema::Crd(crd).build_schema("v1");
  for (std::uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937 engine(seed);
    std::map<std::string, Value> applied;
    Value object;
    for (const char* manager : {"alice", "bob", "carol"}) {
      applied[manager] = make_random_partial_spec(engine);
      object = widgets_.apply_object("v1", "w" + std::to_string(seed), to_json(applied[manager]),
                                     manager);
    }
    const Value empty_live_state = Value::map();
    for (const fieldpath::ManagedFieldsEntry& entry :
         value_or_throw(fieldpath::parse_managed_fields(object))) {
      // The API server adds this managedFields entry if the first field manager owned no fields.
      if (entry.manager == "before-first-apply") continue;
      const fieldpath::FieldSet& owned = entry.fields.get_field("spec");
      EXPECT_EQ(normalize_untracked_lists(value_or_throw(fieldpath::overlay_owned_fields(
                    object["spec"], owned, empty_live_state, schema, {}))),
                normalize_untracked_lists(applied[entry.manager]))
          << seed;
      fieldpath::FieldSet extra_fields = owned;
      extra_fields.subtract(
          fieldpath::FieldSet::from_value(Value::map({{"spec", applied[entry.manager]}}), schema)
              .get_field("spec"));
      EXPECT_TRUE(extra_fields.empty()) << seed << extra_fields.to_fields_v1();
    }
    const auto users = value_or_throw(fieldpath::get_user_owned_fields(object, "operator"));
    EXPECT_EQ(normalize_untracked_lists(value_or_throw(fieldpath::overlay_owned_fields(
                  object["spec"], users, empty_live_state, schema, {}))),
              normalize_untracked_lists(object["spec"]))
        << seed;
  }
}

}  // namespace
}  // namespace crdsmith::testing
