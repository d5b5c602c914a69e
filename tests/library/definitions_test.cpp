#include "crdsmith/definitions.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <latch>
#include <thread>

#include "support/cluster/widgets.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kRules = R"(
apiVersion: crdsmith/v1
kind: Rules
crd: widgets.example.com
fields:
- {rename: {from: spec.count, to: spec.size}, versions: [v1]}
versions:
- from: v1alpha1
  to: v1
  steps: [{rename: {from: spec.colour, to: spec.color}}, {add: {path: spec.count}}]
)";

constexpr const char* kSet = R"(
apiVersion: crdsmith/v1
kind: Set
groups:
- {name: core, crds: [widgets.example.com]}
- {name: extras, crds: [gadgets.example.com], features: [gadgets]}
)";

std::string make_crds_yaml() {
  const Value widgets = make_crd(
      "example.com", "Widget",
      {{"v1alpha1", "size: {type: integer}, colour: {type: string}"},
       {"v1",
        "size: {type: integer, minimum: 1}, color: {type: string, x-kubernetes-validations: "
        "[{rule: self == oldSelf, message: is fixed}]}"}},
      "v1");
  return to_yaml(widgets) + "---\n" + to_yaml(make_gadget_crd(make_gadget_schema()));
}

Result<Definitions> parse_definitions_with_crds(std::string_view text) {
  return Definitions::parse(
      std::vector<Source>{{"crds.yaml", make_crds_yaml()}, {"more.yaml", text}});
}

Value make_widget_object(const std::string& spec, const std::string& owned_field = "") {
  Value object = from_yaml("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
  object.ensure("spec") = from_yaml(spec);
  if (owned_field.empty()) return object;
  object.ensure("metadata").ensure("managedFields") = from_yaml(
      "[{manager: alice, operation: Apply, apiVersion: example.com/v1, fieldsType: FieldsV1, "
      "fieldsV1: {'f:spec': {'f:" +
      owned_field + "': {}}}}]");
  return object;
}

template <class T>
std::string get_bad_input_message(const Result<T>& result) {
  return !result && result.error().kind == Error::Kind::BadInput ? result.error().message : "";
}

class Library : public ::testing::Test {
 protected:
  const Definitions definitions_ =
      value_or_throw(parse_definitions_with_crds(std::string(kRules) + "---" + kSet));
};

TEST_F(Library, ParsesAndPrintsValues) {
  EXPECT_EQ(to_json(value_or_throw(parse_value("a: [1, on]"))), R"({"a":[1,true]})");
  EXPECT_EQ(to_yaml(value_or_throw(parse_value(R"({"a": "on"})"))), "a: \"on\"\n");
  EXPECT_THAT(get_bad_input_message(parse_value("a: 1\n---\nb: 2", "x")),
              HasSubstr("x has 2 documents"));
}

TEST_F(Library, ReadsADirectory) {
  const TemporaryDirectory files;
  files.write_file("crds/all.yaml", make_crds_yaml() + "---\n{apiVersion: v1, kind: Namespace}");
  files.write_file("rules.yaml", kRules);
  const Definitions definitions = value_or_throw(Definitions::read({files.get_path()}));
  EXPECT_EQ(value_or_throw(definitions.normalize(make_widget_object("{count: 2}"))),
            make_widget_object("{size: 2}"));
  EXPECT_THAT(get_bad_input_message(Definitions::read({files.get_path("none")})),
              HasSubstr("none"));
}

TEST_F(Library, ReportsErrorsWhileLoading) {
  const std::string rules = kRules;
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"a: [", "more.yaml:"},
           {replace_all(rules, "kind: Rules", "kind: Rule"), "more.yaml:"},
           {replace_all(rules, "crdsmith/v1", "v1"), "more.yaml:"},
           {replace_all(rules, "widgets.", "wigdets."), "no CRD named wigdets"},
           {replace_all(rules, "spec.colour", "spec.hue"), "hue"},
           {join_strings(std::vector<std::string>{rules, rules}, "---"), "already has rules"},
           {replace_all(kSet, "gadgets.example", "gizmos.example"), "needs gizmos"},
           {std::string(kSet) + "---" + kSet, "already a set"}}) {
    EXPECT_THAT(get_bad_input_message(parse_definitions_with_crds(text)), HasSubstr(message))
        << text;
  }
  EXPECT_THAT(get_bad_input_message(Definitions::parse({})), HasSubstr("no CRD"));
}

TEST_F(Library, SelectsCrdsByFeature) {
  EXPECT_THAT(value_or_throw(definitions_.crds()), ElementsAre("widgets.example.com"));
  EXPECT_THAT(value_or_throw(definitions_.crds({"gadgets"})),
              ElementsAre("widgets.example.com", "gadgets.example.com"));
  EXPECT_THAT(get_bad_input_message(definitions_.crds({"gadget"})), HasSubstr("no group"));
  EXPECT_EQ(value_or_throw(value_or_throw(parse_definitions_with_crds("")).crds()).size(), 2);
  EXPECT_THAT(
      get_bad_input_message(value_or_throw(parse_definitions_with_crds("")).crds({"gadgets"})),
      HasSubstr("no set file"));
}

TEST_F(Library, NormalizesResolvesAndRestores) {
  const Value stored = make_widget_object("{count: 2, color: red}", "count");
  const Value normalized = value_or_throw(definitions_.normalize(stored));
  EXPECT_EQ(normalized, make_widget_object("{size: 2, color: red}", "size"));
  const Value desired = value_or_throw(definitions_.resolve(
      normalized, from_yaml("spec: {size: 9, color: blue}"), {.controller = "op"}));
  EXPECT_EQ(desired["spec"], from_yaml("{size: 2, color: blue}"));
  EXPECT_EQ(value_or_throw(definitions_.restore(desired, stored)).object,
            make_widget_object("{count: 2, color: blue}", "count"));

  EXPECT_EQ(definitions_.normalize(make_widget_object("{count: 2, size: 3}")).error().kind,
            Error::Kind::Refused);
  EXPECT_THAT(get_bad_input_message(definitions_.resolve(stored, {}, {})), HasSubstr("controller"));
  EXPECT_THAT(get_bad_input_message(definitions_.resolve(stored, from_yaml("size: 9"), {"op"})),
              HasSubstr("no spec"));
}

TEST_F(Library, TranslatesStaleEntriesAndPreservesControllerChanges) {
  Value stored = make_widget_object("{count: 2, color: red}", "colour");
  stored.ensure("metadata").ensure("managedFields").items()[0].ensure("apiVersion") =
      "example.com/v1alpha1";
  const Value desired =
      value_or_throw(definitions_.resolve(value_or_throw(definitions_.normalize(stored)),
                                          from_yaml("spec: {size: 9, color: blue}"), {"op"}));
  EXPECT_EQ(desired["spec"], from_yaml("{size: 9, color: red}"));
  const Value restored = value_or_throw(definitions_.restore(desired, stored)).object;
  EXPECT_EQ(restored["spec"], from_yaml("{count: 9, color: red}"));
  EXPECT_EQ(restored["metadata"], stored["metadata"]);
  EXPECT_EQ(definitions_.resolve(stored, from_yaml("spec: {size: 0}"), {"op"}).error().kind,
            Error::Kind::Refused);
}

TEST_F(Library, ValidatesAgainstTheDecoratedCrd) {
  EXPECT_TRUE(
      value_or_throw(definitions_.validate(make_widget_object("{count: 2}"))).errors.empty());
  const Admission below_minimum =
      value_or_throw(definitions_.validate(make_widget_object("{size: 0}")));
  ASSERT_EQ(below_minimum.errors.size(), 1);
  EXPECT_EQ(below_minimum.errors[0].field, "spec.size");

  EXPECT_EQ(value_or_throw(definitions_.validate(make_widget_object("{unknown: 1}"))).errors.size(),
            1);
  const Admission non_strict = value_or_throw(
      definitions_.validate(make_widget_object("{size: 1, unknown: 1}"), {.strict = false}));
  EXPECT_EQ(non_strict.warnings.size(), 1);
  EXPECT_EQ(non_strict.object["spec"], from_yaml("{size: 1}"));

  const Value old = make_widget_object("{color: red}");
  EXPECT_THAT(
      value_or_throw(definitions_.validate(make_widget_object("{color: blue}"), {.old = &old}))
          .errors.at(0)
          .message,
      HasSubstr("is fixed"));
}

TEST_F(Library, ConvertsManagedFields) {
  const Value object = make_widget_object("{color: red}", "color");
  const Value old = value_or_throw(definitions_.convert(object, "v1alpha1"));
  EXPECT_EQ(old["spec"], from_yaml("{colour: red}"));
  EXPECT_THAT(to_json(old["metadata"]), HasSubstr("f:colour"));
  EXPECT_EQ(value_or_throw(definitions_.convert(old, "v1")), object);
  EXPECT_THAT(get_bad_input_message(definitions_.convert(object, "v9")),
              HasSubstr("no version v9"));
}

TEST_F(Library, VersionsWithoutStepsFailOnlyToConvert) {
  const Definitions definitions = value_or_throw(parse_definitions_with_crds(""));
  EXPECT_TRUE(definitions.normalize(make_widget_object("{size: 1}")));
  EXPECT_THAT(
      get_bad_input_message(definitions.convert(make_widget_object("{size: 1}"), "v1alpha1")),
      HasSubstr("colour"));
}

TEST_F(Library, CheckReturnsAWitnessAndCountsAffectedObjects) {
  const Definitions old = value_or_throw(parse_definitions_with_crds(""));
  EXPECT_TRUE(value_or_throw(old.check(old)).empty());

  const std::string stricter_crds = replace_all(make_crds_yaml(), "minimum: 1", "minimum: 5");
  const Definitions stricter =
      value_or_throw(Definitions::parse(std::vector<Source>{{"new", stricter_crds}}));
  const std::vector<CheckFinding> findings = value_or_throw(stricter.check(old));

  const auto finding =
      std::ranges::find(findings, CheckFinding::Class::Rejects, &CheckFinding::finding_class);
  ASSERT_NE(finding, findings.end());
  EXPECT_EQ(finding->crd, "widgets.example.com");
  EXPECT_EQ(finding->version, "v1");
  EXPECT_EQ(finding->path, "spec.size");
  EXPECT_EQ(finding->object_count, std::nullopt);
  EXPECT_TRUE(value_or_throw(old.validate(finding->witness)).errors.empty());
  EXPECT_FALSE(value_or_throw(stricter.validate(finding->witness)).errors.empty());

  const std::vector objects = {make_widget_object("{size: 2}"), make_widget_object("{size: 7}")};
  const CheckFinding counted_finding =
      value_or_throw(stricter.check(old, {.objects = objects})).at(finding - findings.begin());
  EXPECT_EQ(counted_finding.object_count, 1);
  EXPECT_THAT(counted_finding.object_names, ElementsAre("w"));
}

TEST_F(Library, CheckOmitsARemovedVersionThatHasConversionSteps) {
  const auto parse_release = [](const Version& version, std::string_view rules) {
    const std::string crd = to_yaml(make_crd("example.com", "Widget", {version}, version.name));
    return value_or_throw(Definitions::parse(std::vector<Source>{{"crd", crd}, {"rules", rules}}));
  };
  const Definitions old = parse_release({"v1alpha1", "colour: {type: string}"}, "");
  const Version new_version{"v1", "color: {type: string}"};
  const std::vector<CheckFinding> findings =
      value_or_throw(parse_release(new_version, "").check(old));
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].finding_class, CheckFinding::Class::Api);
  EXPECT_EQ(findings[0].version, "v1alpha1");

  const Definitions with_steps = parse_release(new_version, R"(
apiVersion: crdsmith/v1
kind: Rules
crd: widgets.example.com
versions:
- {from: v1alpha1, to: v1, steps: [rename: {from: spec.colour, to: spec.color}]}
)");
  EXPECT_TRUE(value_or_throw(with_steps.check(old)).empty());
}

TEST_F(Library, RejectsObjectsOfOtherKinds) {
  for (const Value& other : {from_yaml("{apiVersion: v1, kind: Pod}"), Value(), Value(3)}) {
    for (const std::string& message :
         {get_bad_input_message(definitions_.normalize(other)),
          get_bad_input_message(definitions_.resolve(other, {}, {"op"})),
          get_bad_input_message(definitions_.restore(other, other)),
          get_bad_input_message(definitions_.validate(other)),
          get_bad_input_message(definitions_.convert(other, "v1"))}) {
      EXPECT_THAT(message, HasSubstr("no CRD has"));
    }
  }
}

// The threads start together, so that they also race on lazy initialization.
TEST_F(Library, IsThreadSafe) {
  constexpr int kThreadCount = 8;
  std::latch start(kThreadCount);
  std::vector<std::jthread> threads(kThreadCount);
  for (int id = 0; id < kThreadCount; ++id) {
    threads[id] = std::jthread([&, id] {
      const Value stored =
          make_widget_object("{color: red, count: " + std::to_string(id + 1) + "}", "count");
      start.arrive_and_wait();
      for (int iteration = 0; iteration < 50; ++iteration) {
        const Value desired =
            value_or_throw(definitions_.resolve(stored, from_yaml("spec: {color: red}"), {"op"}));
        EXPECT_EQ(desired, value_or_throw(definitions_.normalize(stored)));
        EXPECT_TRUE(
            value_or_throw(definitions_.validate(desired, {.old = &stored})).errors.empty());
        EXPECT_EQ(value_or_throw(definitions_.convert(desired, "v1alpha1"))["spec"]["size"],
                  Value(id + 1));
        EXPECT_EQ(value_or_throw(definitions_.restore(desired, stored)).object, stored);
      }
    });
  }
}

TEST(DefinitionsOnRelease, ValidateResolveAndCheckUseTheKubernetesVersion) {
  const auto parse_format = [](const std::string& format) {
    Value crd = make_crd("example.com", "Widget",
                         {{"v1", "size: {type: integer, format: " + format + "}"}}, "v1");
    crd.ensure("spec").ensure("versions").items()[0].ensure("deprecated") = true;
    return value_or_throw(Definitions::parse(std::vector<Source>{{"crd", to_yaml(crd)}}));
  };
  const Definitions api = parse_format("int32");
  const Value object = make_widget_object("{size: 3000000000}");
  const Admission old_admission =
      value_or_throw(api.validate(object, {.kubernetes_version = "1.35"}));
  EXPECT_TRUE(old_admission.errors.empty());
  EXPECT_EQ(old_admission.warnings.at(0).message, "example.com/v1 Widget is deprecated");
  EXPECT_TRUE(value_or_throw(api.validate(object)).errors.at(0).kubernetes_versions.empty());
  EXPECT_THAT(value_or_throw(api.validate(object, {.kubernetes_version = "1.35-1.37"}))
                  .errors.at(0)
                  .kubernetes_versions,
              ElementsAre("1.36", "1.37"));
  EXPECT_THAT(api.validate(object, {.kubernetes_version = "1.2"}).error().message,
              ::testing::StartsWith("kubernetes_version: "));

  EXPECT_TRUE(api.resolve(object, {}, {.controller = "op", .kubernetes_version = "1.35"}));
  EXPECT_FALSE(api.resolve(object, {}, {.controller = "op"}));

  const Definitions old_api = parse_format("int64");
  EXPECT_TRUE(value_or_throw(api.check(old_api, {.kubernetes_version = "1.35"})).empty());
  EXPECT_THAT(value_or_throw(api.check(old_api, {.kubernetes_version = "1.30-1.37"}))
                  .at(0)
                  .kubernetes_versions,
              ElementsAre("1.36", "1.37"));
}

}  // namespace
}  // namespace crdsmith::testing
