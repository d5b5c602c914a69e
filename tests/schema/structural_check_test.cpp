#include "schema/structural_check.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "encoding/json/json.hpp"
#include "schema/crd.hpp"
#include "support/random/random_schema.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using schema::Schema;
using schema::StructuralViolation;

Schema make_schema_with_spec(std::string_view spec) {
  Value root = from_yaml("{type: object}");
  root.ensure("properties").ensure("spec") = from_yaml(spec);
  return Schema::compile_root(root);
}

std::string format_violations(std::string_view spec_schema, std::string_view spec) {
  Value object = from_yaml("{apiVersion: a/v1, kind: A, metadata: {name: a}}");
  object.ensure("spec") = from_yaml(spec);
  std::vector<std::string> violations;
  for (const StructuralViolation& violation :
       find_structural_violations(object, make_schema_with_spec(spec_schema))) {
    const std::array kinds = {" pruned", " mistyped", " keyless"};
    violations.push_back(violation.path.to_string() + kinds.at(std::to_underlying(violation.kind)));
  }
  return join_strings(violations);
}

TEST(StructuralViolations, AreFoundInsideListsAndMaps) {
  EXPECT_EQ(format_violations("{type: array, items: {type: object, additionalProperties: "
                              "{type: object, properties: {a: {type: integer}}}}}",
                              "[{k: {a: 1}}, {k: {a: one, b: 2}}]"),
            "spec[1].k.a mistyped, spec[1].k.b pruned");
}

TEST(StructuralViolations, PreserveUnknownFieldsExcludesDeclaredProperties) {
  EXPECT_EQ(format_violations("{type: object, x-kubernetes-preserve-unknown-fields: true, "
                              "properties: {named: {type: object}}}",
                              "{free: {a: null}, named: {a: 1}}"),
            "spec.named.a pruned");
}

TEST(StructuralViolations, EmbeddedResourceRetainsOnlyObjectMetaFields) {
  EXPECT_EQ(format_violations("{type: object, x-kubernetes-embedded-resource: true}",
                              "{apiVersion: v1, kind: Pod, metadata: {labels: {a: b}, extra: 1}}"),
            "spec.metadata.extra pruned");
}

TEST(StructuralViolations, ListKeyWithADefaultIsOptional) {
  EXPECT_EQ(
      format_violations(
          "{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b], "
          "items: {type: object, properties: {a: {type: string}, b: {type: string, default: x}}}}",
          "[{a: one}, {b: two}]"),
      "spec[1] keyless");
}

TEST(SchemaSuperset, IsTrueOnlyForAWiderSchema) {
  const Schema narrow = make_schema_with_spec("{type: object, properties: {a: {type: string}}}");
  for (const char* wider : {"{type: object, properties: {a: {type: string}, b: {type: string}}}",
                            "{type: object, properties: {a: {x-kubernetes-int-or-string: true}}}",
                            "{type: object, properties: {a: {type: string, nullable: true}}}",
                            "{type: object, additionalProperties: {type: string}}",
                            "{type: object, x-kubernetes-preserve-unknown-fields: true}"}) {
    EXPECT_TRUE(is_superset(make_schema_with_spec(wider), narrow)) << wider;
    EXPECT_FALSE(is_superset(narrow, make_schema_with_spec(wider))) << wider;
  }
}

RC_GTEST_PROP(SchemaSuperset, ImpliesNoStructuralViolation, (std::uint32_t seed)) {
  RandomSchemas random(seed);
  const Value before = random.make_schema();
  const Schema narrow = make_schema_with_spec(to_json(before));
  const Schema changed = make_schema_with_spec(to_json(random.mutate_schema(before)));
  RC_ASSERT(is_superset(make_schema_with_spec(to_json(before)), narrow));
  for (int i = 0; i < 20; ++i) {
    const Value object = Value::map({{"spec", random.make_value(before)}});
    RC_ASSERT(find_structural_violations(object, narrow).empty());
    RC_ASSERT(!is_superset(changed, narrow) || find_structural_violations(object, changed).empty());
  }
}

TEST(Crd, WorkingVersionHasHighestPriorityWhenStorageIsUnserved) {
  const auto get_working_version = [](const std::string& versions) {
    return schema::Crd(
               from_yaml("spec: {versions: [{name: hub, storage: true}, " + versions + "]}"))
        .get_working_version();
  };
  EXPECT_EQ(get_working_version("{name: v2beta1, served: true}, {name: v1, served: true}"), "v1");
  EXPECT_EQ(get_working_version("{name: v1beta2, served: true}, {name: v1beta10, served: true}, "
                                "{name: v3alpha1, served: true}"),
            "v1beta10");
  EXPECT_EQ(get_working_version("{name: v1}"), "");
}

}  // namespace
}  // namespace crdsmith::testing
