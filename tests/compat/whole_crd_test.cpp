#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compat/check.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/widgets.hpp"
#include "support/temporary_directory.hpp"
#include "validation/object/validator.hpp"

// Tests changes to a CRD outside the schema of a single version.
namespace crdsmith::compat {
namespace {

using schema::Crd;
using ::testing::ElementsAre;
using testing::from_yaml;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using testing::Version;

Value make_versioned_widget_crd(const std::vector<Version>& versions,
                                const std::string& storage = "v1") {
  return testing::make_crd("example.com", "Widget", versions, storage);
}

Value& get_first_version(Value& crd) {
  return crd.ensure("spec").ensure("versions").items().front();
}

std::vector<std::string> describe_findings(const Value& old_crd, const Value& new_crd) {
  std::vector<std::string> lines;
  for (const Finding& finding : check_crd_change(Crd(old_crd), Crd(new_crd))) {
    lines.push_back(fmt::format("{}{} {} {}: {}", finding.is_harmless ? "harmless " : "",
                                get_class_name(finding.kind), finding.version,
                                finding.path.to_string(), finding.message));
  }
  return lines;
}

std::vector<std::string> describe_storage_version_change(const char* v1_fields,
                                                         const char* v2_fields) {
  const std::vector<Version> versions = {{"v1", v1_fields}, {"v2", v2_fields}};
  return describe_findings(make_versioned_widget_crd(versions, "v1"),
                           make_versioned_widget_crd(versions, "v2"));
}

TEST(CheckWholeCrd, FindsPruningAndDefaultingByNewStorageVersion) {
  EXPECT_THAT(
      describe_storage_version_change("a: {type: string}", "a: {type: string, maxLength: 3}"),
      IsEmpty());
  EXPECT_THAT(
      describe_storage_version_change("a: {type: string}, b: {type: string}", "a: {type: string}"),
      ElementsAre("prunes v1 spec.b: the field is pruned when the object is stored as v2 "
                  "instead of v1 and read through v1"));
  EXPECT_THAT(
      describe_storage_version_change("a: {type: string}", "a: {type: string}, b: {type: string}"),
      ElementsAre(StartsWith("harmless changes v2 spec.b: the field is no longer pruned")));
  EXPECT_THAT(describe_storage_version_change("a: {type: string}", "a: {type: string, default: d}"),
              ElementsAre(StartsWith(R"(changes v1 spec.a: the default "d" is added when)")));
  EXPECT_THAT(
      describe_storage_version_change("a: {type: string, nullable: true}", "a: {type: string}"),
      ElementsAre(StartsWith("prunes v1 spec.a: a null was read back as null")));
}

TEST(CheckWholeCrd, ReadsStoredObjectsThroughTheFormerStorageVersion) {
  EXPECT_THAT(describe_findings(make_versioned_widget_crd({{"v1", "a: {type: string}", false},
                                                           {"v2", "a: {type: string}"}}),
                                make_versioned_widget_crd(
                                    {{"v1", "", false}, {"v2", "a: {type: string}"}}, "v2")),
              ElementsAre(StartsWith(
                  "prunes v2 spec.a: the field is pruned when the object is stored as v1")));
}

TEST(CheckWholeCrd, AnAddedScaleSubresourceConstrainsItsFields) {
  const auto add_scale = [](const char* fields) {
    const Value old_crd = make_versioned_widget_crd({{"v1", fields}});
    Value new_crd = old_crd;
    get_first_version(new_crd).ensure("subresources").ensure("scale") =
        from_yaml("{specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}");
    return describe_findings(old_crd, new_crd);
  };
  EXPECT_THAT(add_scale("replicas: {type: integer}"),
              ElementsAre("rejects v1 spec.replicas: as the specReplicasPath of the scale "
                          "subresource, it must now be an integer from 0 to 2147483647"));
  EXPECT_THAT(add_scale("size: {type: integer}"), IsEmpty());
}

TEST(CheckWholeCrd, ACreateDropsTheDefaultOfAStatusSubresource) {
  Value old_crd = make_versioned_widget_crd({{"v1"}});
  const auto get_root = [](Value& crd) -> Value& {
    return get_first_version(crd).ensure("schema").ensure("openAPIV3Schema");
  };
  get_root(old_crd).ensure("properties").ensure("status").ensure("default") = Value::map();
  Value new_crd = old_crd;
  get_root(new_crd).ensure("required").append("status");
  EXPECT_THAT(describe_findings(old_crd, new_crd), ElementsAre(StartsWith("rejects v1 status")));
}

TEST(CheckWholeCrd, RemovingAnUnservedVersionIsSafeOnlyIfItIsNotStored) {
  Value old_crd = make_versioned_widget_crd({{"v1"}, {"v1beta1", "", false}});
  const Value new_crd = make_versioned_widget_crd({{"v1"}});
  const auto is_removed = ElementsAre(StartsWith("api v1beta1 : the unserved version is removed"));
  EXPECT_THAT(describe_findings(old_crd, new_crd), is_removed);
  old_crd.ensure("status").ensure("storedVersions").append("v1");
  EXPECT_THAT(describe_findings(old_crd, new_crd), IsEmpty());
  old_crd.ensure("status").ensure("storedVersions").append("v1beta1");
  EXPECT_THAT(describe_findings(old_crd, new_crd), is_removed);
}

TEST(CheckWholeCrd, KeepingANullThatWasDroppedIsHarmless) {
  EXPECT_THAT(
      describe_findings(make_versioned_widget_crd({{"v1", "a: {type: string}"}}),
                        make_versioned_widget_crd({{"v1", "a: {type: string, nullable: true}"}})),
      ElementsAre("harmless changes v1 spec.a: a null was dropped, and is now kept"));
}

TEST(CheckWholeCrd, BoundsTheCostOfRulesByTheOldSchema) {
  const auto make_list = [](int max_items, const std::string& rules) {
    return make_versioned_widget_crd(
        {{"v1", fmt::format("a: {{type: array, items: {{type: boolean}}, maxItems: {}, "
                            "x-kubernetes-validations: [{}]}}",
                            max_items, rules)}});
  };
  const std::string rule = "{rule: 'self.all(x, self.all(y, true))'}";
  EXPECT_THAT(describe_findings(make_list(100, ""), make_list(1000, rule)), IsEmpty());
  EXPECT_THAT(describe_findings(make_list(1000, rule),
                                make_list(1000, "{rule: 'self.all(a, self.all(b, true))'}")),
              IsEmpty());
  // The cost of each CEL validation rule is below the per-expression limit.
  std::string rules = rule;
  for (int count = 1; count < 12; ++count) rules += "," + rule;
  EXPECT_THAT(check_crd_change(Crd(make_list(490, "")), Crd(make_list(490, rules))),
              ElementsAre(::testing::Field(
                  &Finding::message, HasSubstr("exceed the run-time cost limit of 10000000"))));
}

TEST(CheckWholeCrd, ACrdThatPreservesUnknownFieldsIsStillValidated) {
  const Value new_crd = make_versioned_widget_crd({{"v1", "size: {type: integer, maximum: 9}"}});
  Value old_crd = new_crd;
  old_crd.ensure("spec").ensure("preserveUnknownFields") = true;
  EXPECT_THAT(describe_findings(old_crd, new_crd),
              ElementsAre(StartsWith("prunes v1 spec[*]"), StartsWith("prunes v1 status[*]"),
                          HasSubstr("v1 [*]: fields that the schema does not name")));

  const validation::Validator validator(Crd(old_crd), "v1");
  const auto admit = [&](const char* spec) {
    Value object = from_yaml(fmt::format("{{metadata: {{name: a}}, spec: {}}}", spec));
    return validation::has_errors(validator.admit(object)) ? "refused" : to_json(object["spec"]);
  };
  EXPECT_EQ(admit("{size: 1, other: {a: null}}"), R"({"other":{"a":null},"size":1})");
  for (const char* spec : {"{size: a}", "{size: 10}", "{size: null}"})
    EXPECT_EQ(admit(spec), "refused") << spec;
}

}  // namespace
}  // namespace crdsmith::compat
