#include "operations/check.hpp"

#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/fake_cluster.hpp"
#include "rollout/operations.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

std::vector<std::string> to_finding_identities(std::span<const compat::Finding> findings) {
  std::vector<std::string> identities;
  for (const compat::Finding& finding : findings)
    identities.push_back(to_json(compat::to_baseline_entry(finding)));
  return identities;
}

// The change removes v1alpha1, and adds a maximum to spec.size in v1.
class CheckAndUpgradePlan : public ::testing::Test {
 protected:
  std::vector<std::string> get_check_findings() const {
    return to_finding_identities(value_or_throw(
        operations::compare_crds(std::array{schema::Manifest{old_crd_}},
                                 std::array{schema::Manifest{new_crd_}}, rule_files_, {})));
  }

  std::vector<std::string> get_plan_findings() const {
    FakeCluster cluster;
    cluster.context.options.dry_run = true;
    cluster.context.rules = &rule_files_;
    cluster.client.handler = [&](const client::Request& request) {
      Value body = from_yaml("items: []");
      if (request.path.ends_with("/customresourcedefinitions")) {
        body.ensure("items").append(old_crd_.get_document());
      } else if (request.path == rollout::get_crd_path(old_crd_.get_name())) {
        body = (request.method == "GET" ? old_crd_ : new_crd_).get_document();
      }
      return client::ApiResponse{
          .status_code = 200, .body = body, .body_size = to_json(body).size()};
    };
    const auto reports = value_or_throw(
        rollout::upgrade_crds(cluster.context, {{new_crd_, "new.yaml", "crdsmith"}}, {}));
    return to_finding_identities(reports.at(0).breaking_changes);
  }

  const schema::Crd old_crd_ = make_live_crd(
      {{"v1alpha1", "count: {type: integer}"}, {"v1", "size: {type: integer}"}}, "v1");
  const schema::Crd new_crd_ = make_live_crd({{"v1", "size: {type: integer, maximum: 9}"}}, "v1");
  rules::RuleFiles rule_files_;
};

TEST_F(CheckAndUpgradePlan, BothListARemovedVersionWithoutConversionSteps) {
  const std::vector<std::string> findings = get_check_findings();
  EXPECT_THAT(findings, Contains(HasSubstr("the version is removed")));
  EXPECT_EQ(get_plan_findings(), findings);
}

TEST_F(CheckAndUpgradePlan, BothOmitARemovedVersionWithConversionSteps) {
  value_or_throw(rule_files_.add({"rules.yaml", from_yaml(R"(
apiVersion: crdsmith/v1
kind: Rules
crd: widgets.example.com
versions:
- {from: v1alpha1, to: v1, steps: [rename: {from: spec.count, to: spec.size}]}
)")}));
  const std::vector<std::string> findings = get_check_findings();
  EXPECT_THAT(findings, Not(Contains(HasSubstr("the version is removed"))));
  EXPECT_THAT(findings, Contains(HasSubstr("maximum")));
  EXPECT_EQ(get_plan_findings(), findings);
}

}  // namespace
}  // namespace crdsmith::testing
