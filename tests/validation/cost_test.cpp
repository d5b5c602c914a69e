#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/fixtures/spec_change.hpp"
#include "support/random/random_cost_rules.hpp"
#include "support/temporary_directory.hpp"
#include "validation/cost/cost_check.hpp"
#include "validation/cost/cost_report.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using validation::FieldError;
using validation::FieldErrorList;
using validation::ProposedBound;

// Returns a CRD whose property `a` has the YAML schema `field` and the CEL validation rule `rule`.
Value make_crd_with_rule(std::string_view field, const std::string& rule,
                         const std::string& message_expression = "") {
  Value node = from_yaml(field);
  Value entry = Value::map({{"rule", rule}});
  if (!message_expression.empty()) entry.ensure("messageExpression") = message_expression;
  node.ensure("x-kubernetes-validations").append(entry);
  return make_crd_with_schema(
             "example.com",
             Value::map({{"type", "object"}, {"properties", Value::map({{"a", node}})}}))
      .get_document();
}

Value& get_first_schema(Value& crd) {
  return crd.ensure("spec")
      .ensure("versions")
      .items()
      .front()
      .ensure("schema")
      .ensure("openAPIV3Schema");
}

FieldErrorList find_cost_errors(const Value& crd,
                                k8s::KubernetesVersion version = k8s::kNewestVersion) {
  FieldErrorList errors = validation::check_crd(schema::Crd(crd), version);
  std::erase_if(errors, [](const FieldError& error) {
    return error.code != FieldError::Code::ExpressionCostExceeded &&
           error.code != FieldError::Code::SchemaCostExceeded;
  });
  return errors;
}

std::string get_first_cost_hint(const Value& crd) { return find_cost_errors(crd).at(0).hint; }

Value apply_proposed_bounds(Value crd, const std::vector<ProposedBound>& bounds) {
  for (const ProposedBound& bound : bounds) {
    Value* node = &get_first_schema(crd);
    const std::string path = bound.field.substr(std::size("spec.validation.openAPIV3Schema") - 1);
    for (const std::string& key :
         split_nonempty_parts(replace_all(replace_all(path, "[", "."), "]", ""), '.'))
      node = &node->ensure(key);
    node->ensure(bound.keyword) = bound.value;
  }
  return crd;
}

constexpr std::string_view kUnboundedTexts = "{type: array, items: {type: string}}";
constexpr const char* kQuadraticRule = "self.all(a, self.exists_one(b, a == b))";
constexpr const char* kPatternRule = "self.all(x, x.matches('^[a-z]+$'))";

TEST(CostErrors, HaveTheServersWording) {
  const auto get_message = [](int item_count) {
    return find_cost_errors(
               make_crd_with_rule(
                   fmt::format(
                       "{{type: array, maxItems: {}, items: {{type: string, maxLength: 10000}}}}",
                       item_count),
                   kPatternRule))
        .at(0)
        .message;
  };
  EXPECT_EQ(get_message(1300),
            "Forbidden: estimated rule cost exceeds budget by factor of 1.040780x (try simplifying "
            "the rule, or adding maxItems, maxProperties, and maxLength where arrays, maps, and "
            "strings are declared)");
  EXPECT_THAT(get_message(2600), HasSubstr("factor of 2.1x "));
  EXPECT_THAT(get_message(130'000), HasSubstr("factor of more than 100x "));
}

TEST(CostErrors, StartAboveTheLimit) {
  // The estimated CEL cost is 2 per item.
  const auto find_errors = [](int item_count) {
    Value crd = make_crd_with_rule("{type: boolean}", "!self");
    Value& field = get_first_schema(crd).ensure("properties").ensure("a");
    field = Value::map({{"type", "array"}, {"maxItems", item_count}, {"items", field}});
    return find_cost_errors(crd);
  };
  EXPECT_THAT(find_errors(5'000'000), IsEmpty());
  EXPECT_EQ(find_errors(5'000'001).size(), 1U);
}

TEST(CostErrors, DependOnTheRelease) {
  const Value crd = make_crd_with_rule(
      "{type: array, maxItems: 100, items: {x-kubernetes-int-or-string: true, maxLength: 10}}",
      kPatternRule);
  EXPECT_EQ(find_cost_errors(crd, {33}).size(), 1U);
  EXPECT_EQ(find_cost_errors(crd, {33}).at(0).hint, "it fits with maxItems: 10 on a");
  EXPECT_THAT(find_cost_errors(crd, {34}), IsEmpty());
}

TEST(CostWaiver, AppliesToEachExpressionOfAnUnchangedVersion) {
  const Value old_crd = make_crd_with_rule(kUnboundedTexts, kQuadraticRule);
  const auto find_update_errors = [&](const Value& crd) {
    FieldErrorList errors = find_cost_errors(crd);
    validation::cost::remove_waived_errors(errors, crd, old_crd);
    EXPECT_TRUE(
        std::ranges::contains(errors, FieldError::Code::SchemaCostExceeded, &FieldError::code));
    std::vector<std::string> prefixes;
    for (const FieldError& error : errors) {
      if (error.code == FieldError::Code::ExpressionCostExceeded)
        prefixes.push_back(error.field.substr(0, error.field.find(".openAPIV3Schema")));
    }
    return prefixes;
  };
  EXPECT_THAT(find_update_errors(old_crd), IsEmpty());

  Value described = old_crd;
  get_first_schema(described).ensure("description") = "Changed";
  EXPECT_THAT(find_update_errors(described), ElementsAre("spec.validation"));

  Value added_version = described["spec"]["versions"].items().front();
  added_version.ensure("name") = "v2";
  added_version.ensure("storage") = false;
  Value extended = old_crd;
  extended.ensure("spec").ensure("versions").append(added_version);
  EXPECT_THAT(find_update_errors(extended), ElementsAre("spec.versions[1].schema"));
}

TEST(CostProposals, AreRoundAndBalanced) {
  EXPECT_EQ(get_first_cost_hint(make_crd_with_rule(kUnboundedTexts, kQuadraticRule)),
            "it fits with maxItems: 100 on a, maxLength: 2000 on a[*]");
}

TEST(CostProposals, KeepADeclaredBoundIfPossible) {
  const auto get_hint = [](int item_count) {
    return get_first_cost_hint(make_crd_with_rule(
        fmt::format("{{type: array, maxItems: {}, items: {{type: string}}}}", item_count),
        kPatternRule));
  };
  EXPECT_EQ(get_hint(1300), "it fits with maxLength: 5000 on a[*]");
  EXPECT_EQ(get_hint(900'000), "it fits with maxItems: 1000 on a, maxLength: 10000 on a[*]");
}

TEST(CostProposals, AdmitTheMinimumSizeAndTheDefault) {
  EXPECT_THAT(get_first_cost_hint(make_crd_with_rule(
                  "{type: array, minItems: 777, items: {type: string}}", kQuadraticRule)),
              HasSubstr("maxItems: 777 on a"));
  EXPECT_THAT(get_first_cost_hint(make_crd_with_rule(
                  fmt::format("{{type: array, default: [{}], items: {{type: string}}}}",
                              std::string(7777, 'x')),
                  kQuadraticRule)),
              HasSubstr("maxLength: 7777 on a[*]"));
}

TEST(CostProposals, SayWhenNoBoundHelps) {
  const FieldErrorList errors = find_cost_errors(
      make_crd_with_rule("{type: integer}", "self > 0", "'it is ' + string(self)"));
  ASSERT_EQ(errors.size(), 3U);
  EXPECT_THAT(errors.front().message, HasSubstr("estimated messageExpression cost"));
  EXPECT_THAT(errors.front().hint, HasSubstr("has no size for the result of string()"));
  EXPECT_THAT(errors.front().proposed_bounds, IsEmpty());
  EXPECT_THAT(errors.back().hint, HasSubstr("first rewrite the expressions"));
  EXPECT_EQ(get_first_cost_hint(make_crd_with_rule(
                "{type: array, minItems: 5000, items: {type: string}}", kQuadraticRule)),
            "no bound makes it fit; simplify or split the rule");
}

TEST(CostProposals, CoverATotalThatNoSingleRuleExceeds) {
  Value crd =
      make_crd_with_rule("{type: array, maxItems: 15, items: {type: string}}", kPatternRule);
  Value& properties = get_first_schema(crd).ensure("properties");
  const Value field = properties["a"];
  for (const char name : std::string_view("bcdefghijkl")) properties.ensure({&name, 1}) = field;
  const FieldErrorList errors = find_cost_errors(crd);
  ASSERT_EQ(errors.size(), 5U);
  EXPECT_THAT(errors.back().message, HasSubstr("entire OpenAPIv3 schema exceeds budget"));
  EXPECT_THAT(find_cost_errors(apply_proposed_bounds(crd, errors.back().proposed_bounds)),
              IsEmpty());
}

// Applying the bounds of one error removes that error, and leaves the defaults valid.
TEST(CostProposals, FitOnceApplied) {
  Random random(3);
  std::size_t proposal_count = 0;
  for (int round = 0; round < 90; ++round) {
    const k8s::KubernetesVersion version{k8s::kOldestVersion.minor + round % 9};
    const Value crd = make_crd_with_schema("example.com", make_random_schema_with_rules(random, 6))
                          .get_document();
    for (const FieldError& error : find_cost_errors(crd, version)) {
      if (error.proposed_bounds.empty()) continue;
      ++proposal_count;
      const Value bounded = apply_proposed_bounds(crd, error.proposed_bounds);
      for (const FieldError& remaining : validation::check_crd(schema::Crd(bounded), version)) {
        EXPECT_FALSE(remaining.field.ends_with(".default")) << remaining.message;
        EXPECT_FALSE(remaining.field == error.field && remaining.code == error.code)
            << error.field << ": " << error.hint << "\n"
            << to_json(crd);
      }
    }
  }
  EXPECT_GT(proposal_count, 30U);
}

TEST(CostReport, NamesTheUnboundedFieldsThatAffectACost) {
  const auto get_fields = [](const std::string& rule) {
    const Value crd = make_crd_with_rule(
        "{type: object, properties: {b: {type: string}, c: {type: string}, d: {type: string, "
        "maxLength: 5}, e: {type: array, items: {type: string}}}}",
        rule);
    std::vector<std::string> fields;
    for (const auto report = validation::cost::build_cost_report(crd, k8s::kNewestVersion);
         const auto& [path, keyword] : report.schemas.at(0).expressions.at(0).unbounded_fields)
      fields.push_back(fmt::format("{} {}", keyword, path));
    return fields;
  };
  EXPECT_THAT(get_fields("size(self.b) > size(self.e)"), IsEmpty());
  EXPECT_THAT(get_fields("self.b == self.c"), ElementsAre("maxLength a.b", "maxLength a.c"));
  EXPECT_THAT(get_fields("(self.d == '' ? self.b : self.c).contains('x')"),
              ElementsAre("maxLength a.b", "maxLength a.c"));
  EXPECT_THAT(get_fields("self.e.all(x, size(x) > 0)"), ElementsAre("maxItems a.e"));
}

}  // namespace
}  // namespace crdsmith::testing
