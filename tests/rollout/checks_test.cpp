#include <gmock/gmock.h>

#include <random>

#include "encoding/json/json.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/dependents/dependent_scanner.hpp"
#include "rollout/fake_cluster.hpp"
#include "rollout/preflight/admission_check.hpp"
#include "rollout/preflight/affected_objects.hpp"
#include "rollout/preflight/crd_checks.hpp"
#include "rollout/preflight/failure_policy.hpp"
#include "rollout/preflight/permission_check.hpp"
#include "rollout/preflight/preserved_value_check.hpp"
#include "rollout/preflight/schema_loss_check.hpp"
#include "rollout/preflight/size_check.hpp"
#include "rollout/preflight/validity_check.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using namespace rollout;
using namespace std::chrono_literals;

// Returns a Widget whose whole spec is owned by the field manager "alice".
Value make_widget(const std::string& version, std::string_view spec) {
  Value object = from_yaml("{kind: Widget, metadata: {name: a, namespace: default}}");
  object.ensure("apiVersion") = "example.com/" + version;
  const auto fields = fieldpath::FieldSet::from_value(
      Value::map({{"spec", object.ensure("spec") = from_yaml(spec)}}));
  const fieldpath::ManagedFields entries = {{.manager = "alice",
                                             .operation = "Apply",
                                             .api_version = "example.com/" + version,
                                             .fields = fields}};
  object.ensure("metadata").ensure("managedFields") = fieldpath::to_managed_fields(entries);
  return object;
}

// Returns "PATH: MESSAGE" for each finding of `check` on `object`, which is written unchanged.
Result<std::vector<std::string>> run_check(PreflightCheck& check, const Value& object) {
  const Snapshot snapshot{object};
  ObjectReview review{
      .snapshot = snapshot,
      .name = "default/a",
      .is_migrated = false,
      .will_write = true,
      .rewrite = Rewrite{object, value_or_throw(fieldpath::parse_managed_fields(object))}};
  TRY(check.check_object(review));
  std::vector<std::string> lines;
  for (const Finding& finding : review.findings.get_all())
    lines.push_back(finding.path.to_string() + ": " + finding.message);
  return lines;
}

TEST(SchemaLossCheck, ReportsPrunedAndRetypedFieldsButNoImplicitDefault) {
  const schema::Crd live = make_live_crd(
      {{"v1alpha1", "a: {type: string}, b: {type: string}, c: {type: string, default: x}"}},
      "v1alpha1");
  SchemaLossCheck check(live, make_live_crd({{"v1", "b: {type: integer}"}}, "v1"),
                        SchemaLossCheck::Objects::Written);
  Value object = make_widget("v1alpha1", "{a: x, b: x}");
  object.ensure("spec").ensure("c") = "x";
  EXPECT_THAT(
      value_or_throw(run_check(check, object)),
      ElementsAre("spec.a: the schema of v1 drops it", HasSubstr("spec.b: has the wrong type")));
  EXPECT_THAT(value_or_throw(run_check(check, make_widget("v1alpha1", "{c: x}"))),
              ElementsAre(HasSubstr("spec.c")));
  EXPECT_FALSE(SchemaLossCheck(live, live, SchemaLossCheck::Objects::Written).is_loss_possible());
}

TEST(ValidityCheck, DistinguishesARatchetedErrorFromOneThatRejectsTheUpdate) {
  const schema::Crd crd = make_live_crd({{"v1", R"(
    mode: {type: string, enum: [New]},
    auth: {type: object, properties: {key: {type: string}}, x-kubernetes-validations: [rule: self.key != 'x']})"}},
                                        "v1");
  ValidityCheck lenient(crd, "v1", {});
  ValidityCheck strict(crd, "v1", {.reports_invalid = true});
  EXPECT_THAT(value_or_throw(run_check(lenient, make_widget("v1", "mode: Old"))), IsEmpty());
  EXPECT_THAT(value_or_throw(run_check(strict, make_widget("v1", "mode: Old"))),
              ElementsAre(HasSubstr("spec.mode: v1 does not accept it")));
  EXPECT_THAT(value_or_throw(run_check(lenient, make_widget("v1", "auth: {}"))),
              ElementsAre(HasSubstr("spec.auth: v1 rejects every update")));
}

TEST(SizeCheck, CountsDefaultsAndManagedFields) {
  const schema::Crd crd = make_live_crd(
      {{"v1", "a: {type: string}, b: {type: string, default: " + std::string(1000, 'b') + "}"}},
      "v1");
  const Value object = make_widget("v1", "a: x");
  const std::size_t size = estimate_request_size(object) + 1000;
  const auto check_with_limit = [&](std::size_t max_bytes) {
    SizeCheck check(crd.build_schema("v1"), max_bytes, false);
    return value_or_throw(run_check(check, object));
  };
  EXPECT_THAT(check_with_limit(size + 20), IsEmpty());
  EXPECT_THAT(check_with_limit(size - 50),
              ElementsAre(HasSubstr("metadata.managedFields: with them")));
  EXPECT_THAT(check_with_limit(size - 500), ElementsAre(HasSubstr(": it would take")));
}

TEST(PermissionCheck, AsksForTheWidestScopeFirstAndNamesWhatIsMissing) {
  FakeCluster cluster;
  cluster.client.handler = [](const client::Request& request) {
    const bool is_allowed = request.body.contains(R"("verb":"get")") &&
                            request.body.contains(R"("namespace":"default")");
    return client::ApiResponse{
        .status_code = 201,
        .body = Value::map({{"status", Value::map({{"allowed", is_allowed}})}})};
  };
  PermissionCheck check(cluster.context.access_reviewer, make_live_crd({{"v1"}}, "v1"), false);
  const Error error = run_check(check, make_widget("v1", "{}")).error();
  EXPECT_EQ(error.kind, Error::Kind::Refused);
  EXPECT_THAT(error.message,
              HasSubstr(R"(cannot update resource "widgets" in API group "example.com")"));
  const std::size_t request_count = cluster.client.requests.size();
  EXPECT_FALSE(run_check(check, make_widget("v1", "{}")));
  EXPECT_EQ(cluster.client.requests.size(), request_count);
}

TEST(AdmissionCheck, SendsOnlyASampleAsDryRunsAndReportsDroppedFields) {
  FakeCluster cluster;
  cluster.client.handler = [](const client::Request& request) {
    EXPECT_EQ(request.query.at("dryRun"), "All");
    Value object = value_or_throw(parse_json(request.body, ""));
    object.ensure("spec").erase("color");
    return client::ApiResponse{.status_code = 200, .body = object};
  };
  AdmissionCheck check(cluster.context, make_live_crd({{"v1"}}, "v1"), {});
  EXPECT_THAT(value_or_throw(run_check(check, make_widget("v1", "{color: red}"))),
              ElementsAre(HasSubstr("spec.color: the server drops it")));
  EXPECT_TRUE(check.has_found_problem());
  for (int i = 0; i < 199; ++i) value_or_throw(run_check(check, make_widget("v1", "{size: 1}")));
  EXPECT_EQ(cluster.client.requests.size(), 9);
}

TEST(PreservedValueLossCheck, WithoutRulesReportsEachValueOfARemovedVersion) {
  PreservedValueLossCheck check(copy_crd_with_webhook(make_live_crd({{"v1alpha1"}, {"v1"}}, "v1")),
                                {"v1alpha1"}, "v1", std::nullopt, nullptr);
  Value object = make_widget("v1", "{}");
  EXPECT_THAT(value_or_throw(run_check(check, object)), IsEmpty());
  object.ensure("metadata").ensure("annotations").ensure("crdsmith/kept") =
      R"({"for":{"v1alpha1":{"f":{"spec":{"f":{"legacy":{"was":1}}}}}},"v":1})";
  EXPECT_THAT(value_or_throw(run_check(check, object)),
              ElementsAre(HasSubstr("spec.legacy: only v1alpha1 shows")));
}

TEST(AffectedObjectCounter, CountsTheUsersOfARemovedVersion) {
  const schema::Crd live = make_live_crd({{"v1alpha1"}, {"v1"}}, "v1");
  std::vector<compat::Finding> changes = {
      {.version = "v1alpha1", .kind = compat::FindingClass::Api}};
  restrict_removals_to_referencing_objects(changes, live, make_live_crd({{"v1"}}, "v1"));
  AffectedObjectCounter counter(live, changes);
  Value unused = make_widget("v1", "{size: 1}");
  unused.ensure("apiVersion") = "example.com/v1alpha1";
  for (const Value& object : {unused, make_widget("v1alpha1", "{size: 1}")})
    value_or_throw(run_check(counter, object));
  EXPECT_EQ(changes[0].object_count, 1);
  EXPECT_TRUE(check_breaking_changes(changes, {"prunes"}));
  EXPECT_FALSE(check_breaking_changes(changes, {"prunes", "api"}));
}

TEST(BuiltinMigration, IsRefusedOnceTheTimeoutHasPassed) {
  FakeCluster cluster;
  Value crd = make_live_crd({{"v1"}}, "v1").get_document();
  crd.ensure("status")
      .ensure("conditions")
      .append(from_yaml("{type: StorageMigrating, status: 'True'}"));
  cluster.client.handler = [&](const client::Request&) {
    return client::ApiResponse{.status_code = 200, .body = crd};
  };
  std::vector<WaitStatus> waits;
  cluster.context.observer.on_wait = [&](const WaitStatus& status) { waits.push_back(status); };
  EXPECT_EQ(wait_for_builtin_migration(cluster.context, schema::Crd(crd)).error().kind,
            Error::Kind::Refused);
  EXPECT_EQ(cluster.clock.time, TimePoint() + 1min);
  ASSERT_EQ(waits.size(), 2);
  EXPECT_EQ(waits[0].deadline, cluster.clock.time);
  EXPECT_TRUE(waits[1].is_finished);
}

TEST(DependentScanner, RefusesAnAggregatedApiThatIsDownUnlessItServesMetrics) {
  FakeCluster cluster;
  std::string group = "metrics.k8s.io";
  cluster.client.handler = [&](const client::Request&) {
    return client::ApiResponse{
        .status_code = 200,
        .body = from_yaml("items: [{metadata: {name: " + group +
                          "}, versions: [{version: v1, freshness: Stale}]}]")};
  };
  const std::vector moves = {make_reference_move(make_live_crd({{"v1"}}, "v1"), "v1", {"v1"})};
  EXPECT_TRUE(DependentScanner(cluster.context, true).count_dependents(moves));
  group = "apps.example.com";
  EXPECT_THAT(DependentScanner(cluster.context, true).count_dependents(moves).error().message,
              HasSubstr("apps.example.com/v1"));
  EXPECT_TRUE(DependentScanner(cluster.context, false).count_dependents(moves));
}

// For any findings, the paths in the hint allow every finding and do not allow any ancestor path.
TEST(FailurePolicy, TheOfferedPathsAcceptExactlyTheLosses) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): for reproducibility.
  const std::vector<Path::Step> steps = {"a", "b.c/d", "it's", std::size_t{0}, std::size_t{7}};
  for (int round = 0; round < 200; ++round) {
    Findings findings;
    for (std::size_t object = 0; object < 1 + random() % 30; ++object) {
      Path path = make_path({random() % 2 == 0 ? "status" : "spec"});
      for (int depth = 0; depth < 2; ++depth) path.push_step(steps[random() % steps.size()]);
      findings.add(std::vector<Finding>{
          {Finding::Kind::LostField, std::to_string(object), path, "dropped"}});
    }
    const std::vector<FindingGroup> groups = findings.get_groups();
    EXPECT_TRUE(std::ranges::is_partitioned(
        groups, [](auto& group) { return group.to_string().starts_with("spec"); }));
    RunOptions options;
    for (const FindingGroup& group : groups) {
      EXPECT_FALSE(enforce_findings(findings, options));
      const std::optional<Path> parsed = Path::parse(group.path.to_string());
      options.allowed_loss.paths.push_back(parsed.value_or(Path()));
      // A wildcard path also matches sibling keys, so the later groups may already be allowed.
      if (enforce_findings(findings, options)) break;
    }
    EXPECT_TRUE(enforce_findings(findings, options));
    for (const Finding& finding : findings.get_listed_findings())
      EXPECT_TRUE(options.allowed_loss.allows(finding.path));
    EXPECT_FALSE(options.allowed_loss.allows(make_path({"spec"})));
  }
}

}  // namespace
}  // namespace crdsmith::testing
