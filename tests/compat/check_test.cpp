#include "compat/check.hpp"

#include <gmock/gmock.h>

#include <fmt/format.h>
#include "encoding/json/json.hpp"
#include "support/cluster/widgets.hpp"
#include "support/fixtures/spec_change.hpp"

namespace crdsmith::compat {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using testing::Version;

schema::Crd make_widget_crd(const std::vector<Version>& versions,
                            const std::string& storage = "v1") {
  return schema::Crd(testing::make_crd("example.com", "Widget", versions, storage));
}

std::vector<Finding> check_field_change(const std::string& before, const std::string& after) {
  return check_crd_change(make_widget_crd({{"v1", before}}), make_widget_crd({{"v1", after}}));
}

std::vector<std::string> format_findings(const std::vector<Finding>& findings) {
  std::vector<std::string> all;
  all.reserve(findings.size());
  for (const Finding& it : findings)
    all.push_back(fmt::format("{} {} {}: {}", get_class_name(it.kind), it.version,
                              it.path.to_string(), it.message));
  return all;
}

class CheckOnRelease : public ::testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Minor, CheckOnRelease, ::testing::Values(30, 34, 35, 36, 37, 38));

TEST_P(CheckOnRelease, ReturnsExpectedVerdictForEachCase) {
  const k8s::KubernetesVersion release{GetParam()};
  for (const testing::SpecChange& change : testing::load_spec_changes(release)) {
    const auto findings =
        check_crd_change(testing::make_crd_with_spec("example.com", change.before),
                         testing::make_crd_with_spec("example.com", change.after), release);
    SCOPED_TRACE(change.name + ": " + join_strings(format_findings(findings), "\n"));
    std::vector<std::string> classes;
    for (const Finding& finding : findings) {
      const bool only_keeps_null = finding.is_harmless && finding.message.starts_with("a null");
      const bool only_rejects_list = finding.is_harmless && finding.kind == FindingClass::Rejects;
      if (finding.kind != FindingClass::Ownership && !only_keeps_null && !only_rejects_list)
        classes.emplace_back(get_class_name(finding.kind));
    }
    EXPECT_THAT(classes, Not(Contains("unknown")));
    if (change.verdict == "safe") {
      EXPECT_THAT(classes, IsEmpty());
    } else if (change.verdict == "lenient") {
      EXPECT_THAT(classes, Contains("rejects"));
      EXPECT_THAT(format_findings(findings),
                  ::testing::Each(HasSubstr("the server's lenient validation")));
    } else {
      EXPECT_THAT(classes, Contains(change.verdict));
    }
  }
}

TEST(Check, BuildsMinimalValidWitness) {
  const auto make_fields = [](const std::string& maximum) {
    return R"yaml(unused: {type: string}, rules: {type: array, items: {type: object,
        required: [id, kind],
        x-kubernetes-validations: [{rule: "has(self.port) == (self.kind == 'Port')"}], properties: {
        id: {type: string, pattern: '^r-[0-9]{2}$'}, kind: {type: string, enum: [Host, Port]},
        port: {type: integer, maximum: )yaml" +
           maximum + "}}}}";
  };
  const auto findings = check_field_change(make_fields("100"), make_fields("10"));
  ASSERT_THAT(format_findings(findings),
              ElementsAre("rejects v1 spec.rules[*].port: the maximum changes from 100 to 10"));
  EXPECT_EQ(
      to_json(findings[0].witness),
      R"({"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","namespace":"default"},)"
      R"("spec":{"rules":[{"id":"r-11","kind":"Port","port":11}]}})");
}

TEST(Check, ReportsUndecidedRuleAsUnknown) {
  EXPECT_THAT(
      format_findings(check_field_change(
          "a: {type: integer, maximum: 9, minimum: 0}",
          "a: {type: integer, x-kubernetes-validations: [{rule: self * self >= self}]}")),
      ElementsAre(HasSubstr("unknown v1 spec.a: the new rule `self * self >= self` may refuse")));
  EXPECT_THAT(format_findings(check_field_change(
                  "a: {type: integer}",
                  "a: {type: integer, x-kubernetes-validations: [{rule: odd(self)}]}")),
              ElementsAre(HasSubstr("unknown v1 spec.a: a rule does not compile")));
}

TEST(Check, ADefaultIsHarmlessOnlyOnANewField) {
  EXPECT_TRUE(
      check_field_change("a: {type: integer}", "a: {type: integer}, b: {type: integer, default: 1}")
          .at(0)
          .is_harmless);
  EXPECT_FALSE(
      check_field_change("a: {type: integer}", "a: {type: integer, default: 1}").at(0).is_harmless);
}

TEST(Check, ReportsRejectedListInStringFieldWithFormatAsHarmless) {
  const std::string old_field = "a: {type: string, format: uuid}";
  for (const char* new_field :
       {"a: {type: string}", "a: {type: string, format: unknown}",
        "a: {x-kubernetes-int-or-string: true}",
        "a: {type: string, format: uuid, x-kubernetes-validations: [{rule: size(self) <= 36}]}"}) {
    SCOPED_TRACE(new_field);
    const auto findings = check_field_change(old_field, new_field);
    ASSERT_THAT(format_findings(findings),
                ElementsAre(HasSubstr("the server's lenient validation")));
    EXPECT_EQ(findings[0].kind, FindingClass::Rejects);
    EXPECT_TRUE(findings[0].is_harmless);
    EXPECT_TRUE(findings[0].witness["spec"]["a"].is_list());
  }
  EXPECT_THAT(check_field_change(old_field, "a: {type: string, format: password, maxLength: 36}"),
              IsEmpty());
  EXPECT_THAT(
      check_field_change("a: {type: string, format: ipv4, enum: [10.0.0.1]}", "a: {type: string}"),
      IsEmpty());
}

TEST(Check, FindsMergeStrategyChanges) {
  EXPECT_THAT(
      format_findings(check_field_change("a: {type: object}",
                                         "a: {type: object, x-kubernetes-map-type: atomic}")),
      ElementsAre("ownership v1 spec.a: server-side apply merged it field by field, and now merges "
                  "it as a whole"));
  EXPECT_THAT(
      check_field_change("a: {type: array, items: {type: string}}",
                         "a: {type: array, items: {type: string}, x-kubernetes-list-type: atomic}"),
      IsEmpty());
}

TEST(Check, FindsChangesToTheApi) {
  Value next = make_widget_crd({{"v1"}, {"v2", "size: {type: integer}"}, {"v1beta1", "", false}})
                   .get_document();
  next.ensure("spec").ensure("scope") = "Cluster";
  next.ensure("spec").ensure("versions").items().front().erase("subresources");
  EXPECT_THAT(format_findings(check_crd_change(make_widget_crd({{"v1"}, {"v1alpha1"}, {"v1beta1"}}),
                                               schema::Crd(next))),
              ElementsAre(R"(api  : the scope changes from "Namespaced" to "Cluster")",
                          "api v1 : the status subresource is removed",
                          "api v1alpha1 : the version is removed",
                          "api v1beta1 : the version is no longer served",
                          "api v2 spec.color: it differs from the storage version v1 here, and "
                          "there is no conversion"));
  EXPECT_THAT(check_crd_change(schema::Crd(next), schema::Crd(next)), IsEmpty());
}

TEST(Check, SuggestsFieldRuleForFinding) {
  const auto get_suggested_rule = [](const char* before, const char* after) {
    return to_json(check_field_change(before, after).at(0).suggested_rule);
  };
  EXPECT_EQ(get_suggested_rule("count: {type: integer}", "replicas: {type: integer}"),
            R"({"rename":{"from":"spec.count","to":"spec.replicas"}})");
  EXPECT_EQ(get_suggested_rule("host: {type: string}",
                               "to: {type: object, properties: {host: {type: string}}}"),
            R"({"rename":{"from":"spec.host","to":"spec.to.host"}})");
  EXPECT_EQ(get_suggested_rule("ip: {type: string}",
                               "ipRef: {type: object, properties: {external: {type: string}}}"),
            R"({"reference":{"from":"spec.ip","to":"spec.ipRef"}})");
  EXPECT_EQ(get_suggested_rule("a: {type: string}", "b: {type: integer}"),
            R"({"ignore":{"path":"spec.a","schema":{"type":"string"}}})");
  EXPECT_EQ(get_suggested_rule(
                "a: {type: object}",
                "a: {type: object, required: [b], properties: {b: {type: integer, minimum: 3}}}"),
            R"({"default":{"path":"spec.a.b","value":3}})");
}

}  // namespace
}  // namespace crdsmith::compat
