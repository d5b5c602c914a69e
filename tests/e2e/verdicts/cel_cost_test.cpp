#include <fmt/format.h>

#include <algorithm>

#include "e2e/cluster_test.hpp"
#include "support/fixtures/spec_change.hpp"
#include "support/random/random_cost_rules.hpp"
#include "validation/cost/cost_report.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::testing {
namespace {

// Maps a field path to the error about its estimated cost.
using CostErrorMap = std::map<std::string, std::string>;

class CelCost : public ClusterTest {
 protected:
  static constexpr const char* kCrdsPath =
      "/apis/apiextensions.k8s.io/v1/customresourcedefinitions";

  Value make_cost_crd(Value properties) const {
    return make_crd_with_schema(
               "cost.example.com",
               Value::map({{"type", "object"}, {"properties", std::move(properties)}}))
        .get_document();
  }

  // Returns an array schema with the item schema `self` and the smallest maxItems for which the
  // cost of `rule` exceeds the limit. In that range, the API server prints the excess factor with
  // six decimal places.
  Value make_schema_over_cost_limit(Value self, const std::string& rule) const {
    self.ensure("x-kubernetes-validations").append(Value::map({{"rule", rule}}));
    Value probe = Value::map({{"type", "array"}, {"maxItems", 1}, {"items", std::move(self)}});
    const auto report =
        validation::cost::build_cost_report(make_cost_crd(Value::map({{"a", probe}})), version_);
    if (!report.schemas.empty() && report.schemas.front().cost > 0)
      probe.ensure("maxItems") = 1 + 10'000'000 / report.schemas.front().cost;
    return probe;
  }

  CostErrorMap get_server_errors(const Value& crd) const {
    const client::ApiResponse reply = value_or_throw(plane_.get_admin_client().send_request(
        {.method = "POST", .path = kCrdsPath, .query = {{"dryRun", "All"}}, .body = to_json(crd)}));
    CostErrorMap errors;
    for (const Value& cause : reply.body["details"]["causes"].items()) {
      if (cause["message"].text().contains("exceeds budget"))
        errors[cause["field"].text()] = cause["message"].text();
    }
    return errors;
  }

  CostErrorMap get_local_errors(const Value& crd) const {
    CostErrorMap errors;
    for (const validation::FieldError& error : validation::check_crd(schema::Crd(crd), version_)) {
      if (error.message.contains("exceeds budget")) errors[error.field] = error.message;
    }
    return errors;
  }

  // Returns the number of errors.
  std::size_t expect_same_errors(const std::vector<Value>& probes) const {
    Value properties;
    for (const Value& probe : probes)
      properties.ensure(fmt::format("p{}", properties.members().size())) = probe;
    const Value crd = make_cost_crd(properties);
    CostErrorMap expected = get_server_errors(crd);
    CostErrorMap actual = get_local_errors(crd);
    const std::size_t error_count = expected.size();
    for (const auto& [name, probe] : properties.members()) {
      const std::string field = fmt::format(
          "spec.validation.openAPIV3Schema.properties[{}].items.x-kubernetes-validations[0].rule",
          name);
      EXPECT_EQ(actual[field], expected[field]) << to_json(probe);
    }
    EXPECT_EQ(actual["spec.validation.openAPIV3Schema"],
              expected["spec.validation.openAPIV3Schema"]);
    return error_count;
  }

  const k8s::KubernetesVersion version_{plane_.get_minor_version()};
};

TEST_F(CelCost, AgreesOnTheChangesBetweenReleases) {
  const Value self = from_yaml(R"(
    type: object
    x-kubernetes-embedded-resource: true
    properties:
      text: {type: string, maxLength: 100}
      either: {x-kubernetes-int-or-string: true, maxLength: 50}
      labels: {type: object, maxProperties: 9, additionalProperties: {type: string, maxLength: 20}}
      texts: {type: array, maxItems: 7, items: {type: string, maxLength: 30}})");
  std::vector<Value> probes;
  for (const char* rule :
       {"quantity(self.text) == quantity('1')", "url(self.text) == url(self.text)",
        "dyn(self.text) == self.texts.join()", "self.texts.map(x, x + 'a')[0].contains('abc')",
        "self.either.matches('^a+')", "self.metadata.name.contains('a')",
        "matches(self.text, '^a+')", "url(self.text).getEscapedPath() == self.texts.join()",
        "type(self.either) == type(self.text)", "dyn(self.labels).a == 'a'",
        "[?optional.of(self.text)][0] == self.texts.join()",
        "strings.quote(string(1)) == self.text"})
    probes.push_back(make_schema_over_cost_limit(self, rule));
  EXPECT_EQ(expect_same_errors(probes), probes.size() + 1);
}

// CRDSMITH_COST_RULES sets the number of generated CEL validation rules.
TEST_F(CelCost, AgreesOnGeneratedRules) {
  constexpr std::size_t kRulesPerCrd = 100;
  const auto rule_count =
      parse_number<std::size_t>(get_environment_variable("CRDSMITH_COST_RULES")).value_or(300);
  Random random(2);
  std::size_t error_count = 0;
  for (std::size_t count = 0; count < rule_count; count += kRulesPerCrd) {
    std::vector<Value> probes;
    while (probes.size() < kRulesPerCrd) {
      const Value self = make_random_sized_schema(random);
      probes.push_back(make_schema_over_cost_limit(self, make_random_cost_rule(random, self)));
    }
    error_count += expect_same_errors(probes);
  }
  EXPECT_GT(error_count, rule_count / 4);
}

TEST_F(CelCost, AcceptsTheProposedBounds) {
  Value hosts = from_yaml(R"(
    type: array
    items: {type: string}
    x-kubernetes-validations: [{rule: 'self.all(a, self.exists_one(b, a == b))'}])");
  const Value crd = make_cost_crd(Value::map({{"hosts", hosts}}));
  EXPECT_EQ(get_server_errors(crd).size(), 2U);
  for (const auto errors = validation::check_crd(schema::Crd(crd), version_);
       const validation::ProposedBound& bound : errors.front().proposed_bounds)
    (bound.field.ends_with(".items") ? hosts.ensure("items") : hosts).ensure(bound.keyword) =
        bound.value;
  EXPECT_THAT(get_server_errors(make_cost_crd(Value::map({{"hosts", hosts}}))),
              ::testing::IsEmpty());
}

}  // namespace
}  // namespace crdsmith::testing
