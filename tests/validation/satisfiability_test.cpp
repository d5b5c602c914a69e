#include "validation/crd/satisfiability.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "support/fixtures/sample_crd.hpp"
#include "support/random/generators.hpp"

#include "validation/object/validator.hpp"

namespace crdsmith::testing {
namespace {

// Returns "KEYWORD: MESSAGE" for each warning about `field_schema`.
std::string describe_contradictions(std::string_view field_schema,
                                    k8s::KubernetesVersion version = k8s::kNewestVersion) {
  std::vector<std::string> lines;
  for (const validation::FieldError& warning : validation::find_unsatisfiable_schemas(
           make_sample_crd(fmt::format("{{field: {}}}", field_schema)), version)) {
    lines.push_back(replace_all(
        replace_all(validation::format_with_field(warning),
                    "spec.versions[0].schema.openAPIV3Schema.properties[spec].properties[f].", ""),
        " every value is rejected:", ""));
  }
  return join_strings(lines, "\n");
}

TEST(Satisfiability, NamesTheKeywordThatRejectsEveryValue) {
  for (
      const auto& [field_schema, expected] : std::vector<std::pair<const char*, const char*>>{
          {"{type: integer, format: int32, maximum: 4294967295}",
           "maximum: maximum 4294967295 does not fit the format int32"},
          {"{type: integer, minimum: 0.5}", "minimum: minimum 0.5 is not an integer"},
          {"{type: integer, minimum: 2, maximum: 1}",
           "minimum: no integer satisfies minimum 2 and maximum 1"},
          {"{type: integer, minimum: 1, maximum: 4, multipleOf: 5}",
           "minimum: no integer satisfies minimum 1 and maximum 4 and multipleOf 5"},
          {"{type: number, multipleOf: 0}", "multipleOf: multipleOf 0 is not a positive number"},
          {"{type: string, allOf: [{minLength: 3}, {maxLength: 2}]}",
           "allOf: minLength 3 is greater than maxLength 2"},
          {"{type: array, items: {type: string, enum: [a], minLength: 2}}",
           "items.enum: no value of enum satisfies the type and the other keywords"},
          {"{type: array, nullable: true, maxItems: -1, items: {type: string}}",
           "maxItems: every value except null is rejected: maxItems -1 is negative"},
          {"{type: object, required: [a]}",
           R"(required: the required field "a" is not in properties, so it is pruned before validation)"},
          {"{type: object, minProperties: 1}",
           "minProperties: minProperties 1 is greater than the 0 declared fields"},
      }) {
    EXPECT_EQ(describe_contradictions(field_schema), expected);
  }
}

TEST(Satisfiability, AcceptsSchemasThatHaveAValue) {
  for (const char* field_schema :
       {"{type: integer, format: int32, minimum: -2147483648, maximum: 2147483647}",
        "{x-kubernetes-int-or-string: true, format: int32, maximum: 4294967295}",
        "{type: string, enum: [a, bc], minLength: 2}",
        "{type: object, required: [a], x-kubernetes-preserve-unknown-fields: true}",
        "{type: object, required: [a], additionalProperties: {type: string}}",
        R"({type: object, required: [kind], x-kubernetes-embedded-resource: true,
            properties: {metadata: {type: object, required: [name]}}})",
        "{type: string, minLength: 2, maxLength: a placeholder}"}) {
    EXPECT_EQ(describe_contradictions(field_schema), "");
  }
}

TEST(Satisfiability, DependsOnTheRelease) {
  EXPECT_EQ(describe_contradictions("{type: integer, format: int32, maximum: 4294967295}", {35}),
            "");
  EXPECT_THAT(
      describe_contradictions("{type: integer, minimum: 0, maximum: 9223372036854775807}", {35}),
      ::testing::HasSubstr("overflows int64"));
}

TEST(Satisfiability, ReportsAnIntegerSchemaExactlyIfTheValidatorRejectsEveryInteger) {
  EXPECT_TRUE(rc::check([] {
    Value node = Value::map({{"type", "integer"}});
    for (const char* keyword : {"minimum", "maximum", "multipleOf"}) {
      if (generate_bounded_int(4) != 0)
        node.ensure(keyword) =
            generate_bounded_int(13) - 4 + (generate_bounded_int(6) == 0 ? 0.5 : 0);
    }
    for (const char* keyword : {"exclusiveMinimum", "exclusiveMaximum"})
      node.ensure(keyword) = generate_bounded_int(2) == 0;
    const k8s::KubernetesVersion version{35 + generate_bounded_int(2)};
    const auto compiled = schema::Schema::compile_root(node);
    const validation::ValueValidator validator(version);
    const bool has_value = std::ranges::any_of(std::views::iota(-20, 20), [&](int number) {
      return validator.satisfies_keywords(number, compiled);
    });
    RC_ASSERT(describe_contradictions(to_json(node), version).empty() == has_value);
  }));
}

}  // namespace
}  // namespace crdsmith::testing
