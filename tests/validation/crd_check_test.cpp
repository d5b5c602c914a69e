#include "validation/crd/crd_check.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "encoding/helm/template_mask.hpp"
#include "support/fixtures/sample_crd.hpp"

// tests/e2e compares these results with those of a real API server.
namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using validation::FieldErrorList;

constexpr std::string_view kField =
    "spec.validation.openAPIV3Schema.properties[spec].properties[f]";

std::vector<std::string> format_crd_errors(const FieldErrorList& errors) {
  std::vector<std::string> lines;
  for (const validation::FieldError& error : errors) {
    lines.push_back((error.is_warning ? "warning: " : "") +
                    replace_all(validation::format_first_line(error), kField, "F"));
  }
  return lines;
}

FieldErrorList check_edited_crd(std::string_view edits) {
  return validation::check_crd(schema::Crd(make_sample_crd(edits)));
}
std::vector<std::string> get_crd_error_lines(std::string_view edits) {
  return format_crd_errors(check_edited_crd(edits));
}

TEST(CheckCrd, AcceptsAValidCrd) { EXPECT_THAT(get_crd_error_lines("{}"), IsEmpty()); }

TEST(CheckCrd, ReportsEveryTypeMismatchAndThenStops) {
  EXPECT_THAT(
      get_crd_error_lines("{version/served: 'yes', spec/names/categories: 1, spec/scope: Global}"),
      ElementsAre("spec.names.categories: json: cannot unmarshal number into Go struct field "
                  "CustomResourceDefinitionNames.spec.names.categories of type []string",
                  "spec.versions[0].served: json: cannot unmarshal string into Go struct field "
                  "CustomResourceDefinitionVersion.spec.versions.served of type bool"));
}

TEST(CheckCrd, WarnsOfAnUnknownKeywordThatTheServerPrunes) {
  EXPECT_THAT(
      get_crd_error_lines("{field: {type: array, size: 1, items: {type: string, maxLenght: 1}}}"),
      ElementsAre(
          "warning: unknown field \"spec.versions[0].schema.openAPIV3Schema.properties.spec."
          "properties.f.items.maxLenght\"",
          "unknown field \"spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.f."
          "size\""));
}

TEST(CheckCrd, QuotesVersionsByName) {
  EXPECT_THAT(
      get_crd_error_lines("{version/storage: false}"),
      ElementsAre(
          R"(spec.versions: Invalid value: ["v1"]: must have exactly one version marked as storage version)",
          "status.storedVersions: Invalid value: null: must have at least one stored version"));
}

TEST(CheckCrd, RedactsTheCredentialsInAWebhookUrl) {
  EXPECT_THAT(
      get_crd_error_lines(
          "{spec/conversion/webhook/clientConfig: {url: 'https://me:secret@example.com'}}"),
      ElementsAre(
          R"(spec.conversion.webhookClientConfig.url: Invalid value: "...": user information is not permitted in the URL)"));
}

TEST(CheckCrd, ChecksSchemasDefaultsAndRules) {
  EXPECT_THAT(get_crd_error_lines("{field: {type: array}}"),
              ElementsAre("F.items: Required value: must be specified"));
  EXPECT_THAT(get_crd_error_lines("{field: {type: object, default: {a: 1}}}"),
              ElementsAre(R"(F.default: Invalid value: {"a":1}: must not have unknown fields)"));
  EXPECT_THAT(
      get_crd_error_lines("{field: {type: object, x-kubernetes-validations: [{rule: self.a}]}}"),
      ElementsAre(
          R"(F.x-kubernetes-validations[0].rule: Invalid value: {"Rule":"self.a","Message":"",)"
          R"("MessageExpression":"","Reason":null,"FieldPath":"","OptionalOldSelf":null}: )"
          "compilation failed: ERROR: <input>:1:5: undefined field 'a'"));
}

TEST(CheckCrd, SetsErrorCodes) {
  using Code = validation::FieldError::Code;
  const auto get_first_code = [](std::string_view edits) {
    return check_edited_crd(edits).at(0).code;
  };
  EXPECT_EQ(get_first_code("{version/storage: false}"), Code::StorageVersionCount);
  EXPECT_EQ(get_first_code("{field: {description: a}}"), Code::MissingType);
  EXPECT_EQ(get_first_code("{root/type: null}"), Code::Unspecified);
  EXPECT_EQ(get_first_code("{field: {type: array, x-kubernetes-list-type: map, "
                           "x-kubernetes-list-map-keys: [a], "
                           "items: {type: object, properties: {a: {type: string}}}}}"),
            Code::OptionalListMapKey);
}

TEST(CheckCrd, AcceptsAnyDefaultForIntOrString) {
  EXPECT_THAT(get_crd_error_lines("{field: {x-kubernetes-int-or-string: true, default: true}}"),
              IsEmpty());
}

TEST(CheckCrd, NamesTheGoFieldOfAMetadataTypeError) {
  EXPECT_THAT(get_crd_error_lines("{metadata/labels: {a: 1}}"),
              ElementsAre(::testing::EndsWith("field ObjectMeta.metadata.labels of type string")));
}

TEST(CheckCrd, ReportsAMissingFieldAtThePositionOfItsParent) {
  const FieldErrorList errors =
      check_edited_crd("{spec/names/kind: null, spec/names/singular: a, spec/names/listKind: B}");
  ASSERT_THAT(format_crd_errors(errors), ElementsAre("spec.names.kind: Required value"));
  EXPECT_EQ(errors[0].position.line, 7);
}

TEST(CheckCrd, ClusterDependentErrorsAreWarningsInGeneratedCrds) {
  Value large = make_sample_crd();
  large.ensure("spec")
      .ensure("versions")
      .items()[0]
      .ensure("schema")
      .ensure("openAPIV3Schema")
      .ensure("description") = std::string(300'000, '<');
  const Value newer = make_sample_crd(
      "{field: {type: string, maxLength: 50, x-kubernetes-validations: [{rule: "
      "cidr(self).isMask()}]}}");
  for (const auto& [crd, message] : {std::pair{large, "etcd accepts 1572864 by default"},
                                     {newer, "undeclared reference to 'isMask'"}}) {
    const FieldErrorList errors = validation::check_crd(schema::Crd(crd));
    ASSERT_THAT(format_crd_errors(errors), ElementsAre(::testing::EndsWith(message)));
    EXPECT_FALSE(errors[0].is_warning);
    for (const FieldErrorList& warnings :
         {validation::check_generated_crd(crd), validation::check_crd_schemas(crd, {"v1"})})
      EXPECT_THAT(format_crd_errors(warnings), ElementsAre(::testing::StartsWith("warning: ")));
  }
}

TEST(CheckCrd, NamesTheFirstReleaseThatAcceptsARule) {
  const schema::Crd crd(
      make_sample_crd("{field: {type: array, maxItems: 3, default: [1], items: {type: integer}, "
                      "x-kubernetes-validations: [{rule: self.sort() == self}]}}"));
  const FieldErrorList errors = validation::check_crd(crd, {34});
  ASSERT_EQ(errors.size(), 1U);
  EXPECT_EQ(errors[0].hint, "Kubernetes accepts this rule from 1.35");
  EXPECT_THAT(validation::check_crd(crd, {35}), IsEmpty());
}

TEST(CheckCrd, ChecksOnlySelectedSchemasWithoutPlaceholders) {
  const auto check_schemas = [](std::string_view edits, const std::vector<std::string>& versions) {
    return format_crd_errors(validation::check_crd_schemas(make_sample_crd(edits), versions));
  };
  EXPECT_THAT(check_schemas("{spec/scope: 1, root/type: null}", {"v1"}),
              ElementsAre("spec.versions[0].schema.openAPIV3Schema.type: Required value: must not "
                          "be empty at the root"));
  EXPECT_THAT(check_schemas("{root/type: null}", {"v2"}), IsEmpty());
  const std::string templated = fmt::format("'{} .Values.limit {}'", kTemplated, kTemplatedEnd);
  EXPECT_THAT(check_schemas("{field: {type: integer, maximum: " + templated + "}}", {"v1"}),
              IsEmpty());
  EXPECT_THAT(
      check_schemas(
          "{version/selectableFields: [{jsonPath: " + templated + "}, {jsonPath: .spec}]}", {"v1"}),
      ElementsAre(::testing::StartsWith("spec.versions[0].selectableFields[1].jsonPath")));
}

}  // namespace
}  // namespace crdsmith::testing
