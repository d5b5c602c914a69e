#include "validation/object/validator.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/printers.hpp"
#include "support/temporary_directory.hpp"
#include "validation/object/compiled_rule.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using validation::FieldErrorList;
using validation::Options;
using validation::Validator;

Validator make_validator(std::string_view properties, std::string_view subresources = "{}",
                         k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion) {
  Value crd = from_yaml("spec: {scope: Namespaced, versions: [{name: v1}]}");
  Value& version = crd.ensure("spec").ensure("versions").items()[0];
  version.ensure("subresources") = from_yaml(subresources);
  version.ensure("schema").ensure("openAPIV3Schema") =
      Value::map({{"type", "object"}, {"properties", from_yaml(properties)}});
  return {schema::Crd(crd), "v1", kubernetes_version};
}

Value make_object(std::string_view fields) {
  Value object = from_yaml(fields);
  if (object["metadata"].is_null()) object.ensure("metadata").ensure("name") = "a";
  return object;
}

std::vector<std::string> format_errors(const FieldErrorList& errors) {
  std::vector<std::string> error_lines;
  for (const validation::FieldError& error : errors) {
    error_lines.push_back(
        fmt::format("{}{}: {}", error.is_warning ? "warning " : "", error.field, error.message));
  }
  return error_lines;
}

std::vector<std::string> validate_create(const Validator& validator, std::string_view fields,
                                         const Options& options = {}) {
  Value object = make_object(fields);
  return format_errors(validator.admit(object, nullptr, options));
}

std::vector<std::string> validate_update(const Validator& validator, std::string_view from,
                                         std::string_view to) {
  const Value old = make_object(from);
  Value object = make_object(to);
  return format_errors(validator.admit(object, &old));
}

TEST(Validator, PrunesDropsNullsAndDefaults) {
  const Validator validator = make_validator(R"(
spec:
  type: object
  properties:
    dropped: {type: string}
    kept: {type: string, nullable: true, default: x}
    replaced: {type: integer, default: 3}
    nested: {type: object, default: {}, properties: {inner: {type: boolean, default: true}}}
)");
  Value object = make_object("spec: {dropped: null, kept: null, replaced: null, typo: 1}");
  EXPECT_THAT(format_errors(validator.admit(object)),
              ElementsAre(R"(spec.typo: unknown field "spec.typo")"));
  EXPECT_EQ(object["spec"], from_yaml("{kept: null, replaced: 3, nested: {inner: true}}"));
  EXPECT_THAT(validate_create(validator, "typo: 1", {.fields = validation::FieldValidation::Warn}),
              ElementsAre(R"(warning typo: unknown field "typo")"));
  EXPECT_THAT(
      validate_create(validator, "typo: 1", {.fields = validation::FieldValidation::Ignore}),
      IsEmpty());
}

TEST(Validator, ReportsKeywordErrorsWithTheServerMessages) {
  const Validator validator = make_validator(R"(
a: {type: integer, minimum: 1}
b: {type: string, enum: [x]}
c: {type: string, pattern: "^x"}
d: {x-kubernetes-int-or-string: true}
e: {type: object, required: [f], properties: {f: {type: string}}}
g: {type: array, maxItems: 1, x-kubernetes-list-type: set, items: {type: number}}
)");
  EXPECT_THAT(validate_create(validator, "{a: 1.0, b: x, c: xy, d: 50%}"), IsEmpty());
  EXPECT_THAT(
      validate_create(validator, "{a: 0, b: z, c: z, d: true, e: {}, g: [1234567.5, 1234567.5]}"),
      ElementsAre(
          "a: Invalid value: 0: a in body should be greater than or equal to 1",
          R"(b: Unsupported value: "z": supported values: "x")",
          R"(c: Invalid value: "z": c in body should match '^x')",
          R"(d: Invalid value: "boolean": d in body must be of type integer,string: "boolean")",
          "e.f: Required value", "g: Too many: 2: must have at most 1 item",
          "g[1]: Duplicate value: 1.2345675e+06"));
}

TEST(Validator, ChecksMetadata) {
  const Validator validator = make_validator("{}");
  EXPECT_THAT(validate_create(validator, "metadata: {generateName: web-}"), IsEmpty());
  EXPECT_THAT(validate_create(validator, "metadata: {}"),
              ElementsAre("metadata.name: Required value: name or generateName is required"));
  EXPECT_THAT(validate_create(validator, "metadata: {name: a, labels: {version: 1}}"),
              ElementsAre("metadata.labels[version]: json: cannot unmarshal number into Go struct "
                          "field ObjectMeta.labels of type string"));
  EXPECT_THAT(
      validate_update(validator, "metadata: {name: a, deletionTimestamp: '2020-01-01T00:00:00Z'}",
                      "metadata: {name: a, finalizers: [a.b/c]}"),
      ElementsAre("metadata.finalizers: Forbidden: no new finalizers can be added if the "
                  R"(object is being deleted, found new finalizers []string{"a.b/c"})"));
}

TEST(Validator, DropsOrChecksStatus) {
  const Validator validator =
      make_validator("status: {type: object, properties: {ready: {type: boolean}}}", "status: {}");
  Value object = make_object("status: {ready: 1}");
  EXPECT_THAT(validator.admit(object), IsEmpty());
  EXPECT_EQ(object.find("status"), nullptr);
  EXPECT_THAT(
      validate_create(validator, "status: {ready: 1}",
                      {.status = validation::StatusWrite::Validated}),
      ElementsAre(R"(status.ready: Invalid value: "integer": ready in body must be of type )"
                  R"(boolean: "integer")"));
}

TEST(Validator, RatchetsAndPrefixesStatusErrorsAsEachReleaseDoes) {
  const auto validate_status = [](int minor) {
    const Validator validator = make_validator(
        "status: {type: object, properties: {a: {type: boolean}, b: {type: boolean}}}",
        "status: {}", {minor});
    const Value old = make_object("status: {a: 1}");
    Value object = make_object("status: {a: 1, b: true}");
    return format_errors(
        validator.admit(object, &old, {.status = validation::StatusWrite::Validated}));
  };
  EXPECT_THAT(validate_status(30), ElementsAre(StartsWith("a: Invalid value")));
  EXPECT_THAT(validate_status(32), ElementsAre(StartsWith("status.a: Invalid value")));
  EXPECT_THAT(validate_status(33), IsEmpty());
}

TEST(Validator, EvaluatesRulesUnlessAnErrorBlocksThem) {
  const Validator validator = make_validator(R"(
spec:
  type: object
  properties: {least: {type: integer, default: 1}, most: {type: integer}}
  x-kubernetes-validations:
    - rule: self.least <= self.most
      messageExpression: '"is below " + string(self.least)'
      fieldPath: .most
      reason: FieldValueForbidden
)");
  Value object = make_object("spec:\n  least: 2\n  most: 0");
  const FieldErrorList errors = validator.admit(object);
  ASSERT_THAT(format_errors(errors), ElementsAre("spec.most: Forbidden: is below 2"));
  EXPECT_EQ(errors[0].position.line, 3U);
  EXPECT_THAT(validate_create(validator, "spec: {}"),
              ElementsAre(R"(spec: Invalid value: "object": no such key: most evaluating rule: )"
                          "self.least <= self.most"));
  EXPECT_THAT(validate_create(validator, "spec: {most: x}").back(),
              StartsWith(": Invalid value: null: some validation rules were not checked"));
}

TEST(Validator, ReportsARuleThatDoesNotCompile) {
  EXPECT_THAT(
      validate_create(
          make_validator("a: {type: string, x-kubernetes-validations: [{rule: self.nope()}]}"),
          "a: x"),
      ElementsAre(StartsWith(R"(a: Invalid value: "string": rule compile error: compilation)")));
}

TEST(Validator, StopsRulesAtTheCostLimits) {
  const Validator validator = make_validator(R"(
a:
  type: array
  items:
    type: array
    items: {type: integer}
    x-kubernetes-validations: [{rule: 'self.all(x, self.all(y, x == y))', message: equal}]
)");
  const auto validate_lists = [&](std::size_t lists, std::size_t items) {
    Value object = make_object("{}");
    object.ensure("a") =
        Value::list(std::vector<Value>(lists, Value::list(std::vector<Value>(items, Value(0)))));
    return join_strings(format_errors(validator.admit(object)));
  };
  EXPECT_EQ(validate_lists(2, 300), "");
  EXPECT_EQ(
      validate_lists(2, 1000),
      R"(a[0]: Invalid value: "array": 'operation cancelled: actual cost limit exceeded': no )"
      "further validation rules will be run due to call cost exceeds limit for rule: equal");
  EXPECT_THAT(validate_lists(30, 300), ::testing::EndsWith("running out of cost budget, no further "
                                                           "validation rules will be run"));
}

TEST(Validator, SetsErrorCodes) {
  using Code = validation::FieldError::Code;
  const Validator validator = make_validator(R"(
a: {type: string, x-kubernetes-validations: [{rule: self.nope()}]}
b:
  type: array
  items: {type: integer}
  x-kubernetes-validations: [{rule: 'self.all(x, self.all(y, x == y))'}]
)");
  const auto get_last_code = [&](const char* key, Value value) {
    Value object = make_object("{}");
    object.ensure(key) = std::move(value);
    const FieldErrorList errors = validator.admit(object);
    return errors.at(errors.size() - 1).code;
  };
  EXPECT_EQ(get_last_code("a", "x"), Code::RuleCompileError);
  EXPECT_EQ(get_last_code("a", 1), Code::RulesSkipped);
  EXPECT_EQ(get_last_code("b", from_yaml("[1, 2]")), Code::Unspecified);
  EXPECT_EQ(get_last_code("b", Value::list(std::vector<Value>(1000, Value(0)))),
            Code::CostLimitExceeded);
}

TEST(Validator, RatchetsUnchangedItemsOfAssociativeLists) {
  const Validator validator = make_validator(R"(
ports:
  type: array
  x-kubernetes-list-type: map
  x-kubernetes-list-map-keys: [name]
  items:
    type: object
    properties:
      name: {type: string}
      port:
        type: integer
        maximum: 10
        x-kubernetes-validations:
          - {rule: self != 11, message: is taken}
          - {rule: self >= oldSelf, message: cannot fall}
)");
  constexpr const char* kOld = "ports: [{name: a, port: 11}, {name: b, port: 5}]";
  EXPECT_THAT(validate_update(validator, kOld, "ports: [{name: b, port: 6}, {name: a, port: 11}]"),
              ElementsAre(R"(warning ports[1].port: Invalid value: 11: is taken)"));
  EXPECT_THAT(validate_update(validator, kOld, "ports: [{name: a, port: 12}, {name: b, port: 4}]"),
              ElementsAre("ports[0].port: Invalid value: 12: ports[0].port in body should be less "
                          "than or equal to 10",
                          R"(ports[1].port: Invalid value: 4: cannot fall)"));
}

TEST(Validator, ReportsAnInvalidDefaultAtThePositionOfItsParent) {
  const Validator validator =
      make_validator("\n\n\nspec: {type: object, properties: {a: {type: integer, default: x}}}");
  Value object = make_object("\nspec: {}");
  const FieldErrorList errors = validator.admit(object);
  ASSERT_EQ(errors.size(), 1U);
  EXPECT_EQ(errors[0].position.line, 2U);
}

TEST(ResolveFieldPath, ResolvesPropertiesAndMapKeys) {
  const auto root = schema::Schema::compile_root(
      from_yaml("properties: {a.b: {additionalProperties: {properties: {c: {type: string}}}}}"));
  const auto resolve = [&](std::string_view text) {
    const auto path = validation::resolve_field_path(text, root);
    return path ? path->text : path.error().message;
  };
  EXPECT_EQ(resolve("['a.b'].key.c"), "a.b[key].c");
  EXPECT_EQ(resolve(".a"), "does not refer to a valid field");
  EXPECT_EQ(resolve("[0]"), "expected single quoted string but got 0");
  EXPECT_EQ(resolve("['a.b'"), "unexpected end of JSON path");
  EXPECT_EQ(resolve("a"), "expected [ or . but got: a");
}

}  // namespace
}  // namespace crdsmith::testing
