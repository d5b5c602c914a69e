#include "crdsmith/cluster.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "support/cluster/widgets.hpp"
#include "support/network/http_server.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::Pair;

Definitions parse_definitions(const Value& crd, std::string_view extra_source = "") {
  return value_or_throw(
      Definitions::parse(std::vector<Source>{{"crd", to_json(crd)}, {"more", extra_source}}));
}

class LibraryCluster : public ::testing::Test {
 protected:
  static const ControlPlane& get_control_plane() {
    static const ControlPlane shared;
    return shared;
  }

  static Cluster connect_cluster(int port = 0) {
    return value_or_throw(
        Cluster::connect({.kubeconfig = get_control_plane().write_kubeconfig(port)}));
  }

  const Widgets widgets_{
      get_control_plane(),
      to_lowercase(::testing::UnitTest::GetInstance()->current_test_info()->name()) +
          ".example.com"};
  const ObjectType type_{widgets_.get_group() + "/v1", "widgets"};
  const Cluster cluster_ = connect_cluster();
  const Definitions v1_definitions_ = parse_definitions(widgets_.build_crd({{"v1"}}, "v1"));
};

TEST_F(LibraryCluster, RejectsInvalidConnectOptions) {
  const TemporaryDirectory files;
  EXPECT_EQ(Cluster::connect({.kubeconfig = files.get_path("none")}).error().kind,
            Error::Kind::BadInput);
  EXPECT_FALSE(
      Cluster::connect({.kubeconfig = get_control_plane().write_kubeconfig(), .concurrency = 0}));
}

TEST_F(LibraryCluster, ApplyIsIdempotent) {
  EXPECT_TRUE(value_or_throw(cluster_.apply(v1_definitions_, {.dry_run = true})).at(0).changed);
  EXPECT_FALSE(cluster_.list(type_));
  const ApplyOptions options{.labels = {{"team", "a"}}, .managed_by = "op"};
  EXPECT_TRUE(value_or_throw(cluster_.apply(v1_definitions_, options)).at(0).changed);
  EXPECT_FALSE(value_or_throw(cluster_.apply(v1_definitions_, options)).at(0).changed);
  EXPECT_EQ(widgets_.get_live_crd().get_metadata()["labels"],
            from_yaml("{team: a, app.kubernetes.io/managed-by: op}"));
  EXPECT_EQ(cluster_.apply(v1_definitions_).error().kind, Error::Kind::Refused);
  EXPECT_TRUE(cluster_.apply(v1_definitions_, {.take_ownership = true}));
}

TEST_F(LibraryCluster, RefusesToLoseAField) {
  value_or_throw(cluster_.apply(v1_definitions_));
  widgets_.apply_object("v1", "w", "{color: red}");
  const auto result = cluster_.apply(
      parse_definitions(widgets_.build_crd({{"v1", "size: {type: integer}"}}, "v1")));
  ASSERT_FALSE(result);
  EXPECT_EQ(result.error().kind, Error::Kind::Refused);
  EXPECT_THAT(result.error().message,
              HasSubstr("spec.color: the schema of v1 drops it (1 object: default/w)"));
  EXPECT_EQ(widgets_.get_object("v1", "w")["spec"], from_yaml("{color: red}"));
}

TEST_F(LibraryCluster, ApplyRetriesAfterAConcurrentWrite) {
  // Another client writes just before the dry run or the real write, first for a create and then
  // for an update.
  int round = 0;
  for (const bool before_dry_run : {true, false}) {
    const Widgets widgets(get_control_plane(),
                          "r" + std::to_string(++round) + "." + widgets_.get_group());
    for (const auto& versions : {std::vector<Version>{{"v1"}}, {{"v1"}, {"v2"}}}) {
      const Definitions api = parse_definitions(widgets.build_crd(versions, "v1"));
      std::atomic<bool> has_peer_written = false;
      const FaultProxy proxy(
          get_control_plane(), [&](const ServerRequest& request, const auto& forward) {
            if (request.method != "GET" && request.target.contains("dryRun") == before_dry_run &&
                !has_peer_written.exchange(true)) {
              EXPECT_TRUE(cluster_.apply(api));
            }
            return forward(request);
          });
      EXPECT_NO_THROW(value_or_throw(connect_cluster(proxy.get_port()).apply(api)));
      EXPECT_TRUE(has_peer_written);
      EXPECT_EQ(widgets.get_live_crd().get_version_names().size(), versions.size());
    }
  }
}

TEST_F(LibraryCluster, IsThreadSafe) {
  std::vector<std::jthread> threads(6);
  for (std::size_t id = 0; id < threads.size(); ++id) {
    threads[id] = std::jthread([&, id] {
      ASSERT_NO_THROW(value_or_throw(cluster_.apply(v1_definitions_)));
      const Value object = widgets_.build_object("v1", "w" + std::to_string(id), "{size: 1}");
      EXPECT_NO_THROW(value_or_throw(cluster_.apply_object(type_, object, {"op"})));
    });
  }
  threads.clear();
  EXPECT_EQ(value_or_throw(cluster_.list(type_)).size(), 6);
}

TEST_F(LibraryCluster, MigratesOnlyItsOwnCrds) {
  const std::vector<Version> versions = {{"v1alpha1"}, {"v1"}};
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd(versions, "v1alpha1"))));
  widgets_.apply_widgets("v1alpha1", 3);
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd(versions, "v1"))));
  const Definitions api = parse_definitions(
      widgets_.build_crd(versions, "v1"),
      "{apiVersion: crdsmith/v1, kind: Set, groups: [{name: g, crds: ['*'], features: [f]}]}");

  EXPECT_TRUE(value_or_throw(cluster_.migrate(api)).empty());
  EXPECT_THAT(widgets_.count_stored_versions(), ElementsAre(Pair("v1alpha1", 3)));
  const auto outcomes =
      value_or_throw(cluster_.migrate(api, {.features = {"f"}, .settle = std::chrono::seconds(0)}));
  EXPECT_GE(outcomes.at(0).rewritten, 3);
  EXPECT_THAT(widgets_.count_stored_versions(), ElementsAre(Pair("v1", 3)));
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
}

TEST_F(LibraryCluster, StatusReportsVersionsAndBlockers) {
  const StatusOptions options{.crds = {widgets_.get_crd_name()}, .dependents = {"none"}};
  EXPECT_FALSE(cluster_.status(options)) << "the CRD is not installed";
  const std::vector<Version> versions = {{"v1alpha1"}, {"v1"}};
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd(versions, "v1alpha1"))));
  widgets_.apply_widgets("v1alpha1", 3);
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd(versions, "v1")),
                                {.labels = {{"test", "status"}}}));

  const ClusterStatus status = value_or_throw(cluster_.status(options));
  ASSERT_EQ(status.crds.size(), 1);
  const CrdStatus& crd = status.crds[0];
  EXPECT_EQ(crd.crd, widgets_.get_crd_name());
  EXPECT_THAT(crd.served_versions, ::testing::UnorderedElementsAre("v1alpha1", "v1"));
  EXPECT_EQ(crd.storage_version, "v1");
  EXPECT_THAT(crd.stored_versions, ElementsAre("v1alpha1", "v1"));
  EXPECT_EQ(crd.manager, "crdsmith");
  EXPECT_EQ(crd.object_count, 3);
  EXPECT_THAT(crd.blockers, ElementsAre(Pair("v1alpha1", Not(IsEmpty()))));
  EXPECT_TRUE(crd.needs_migration);
  EXPECT_EQ(value_or_throw(cluster_.status({.selector = "test=status", .dependents = {"none"}}))
                .crds.size(),
            1);
}

TEST_F(LibraryCluster, UpgradeMigratesObjectsAndRemovesTheOldVersion) {
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"))));
  widgets_.apply_widgets("v1alpha1", 3);
  UpgradeOptions options{
      .dry_run = true, .dependents = {"none"}, .settle = std::chrono::seconds(0)};

  const UpgradeOutcome plan = value_or_throw(cluster_.upgrade(v1_definitions_, options)).at(0);
  EXPECT_TRUE(plan.changed);
  EXPECT_THAT(plan.steps, Not(IsEmpty()));
  EXPECT_THAT(widgets_.count_stored_versions(), ElementsAre(Pair("v1alpha1", 3)));

  options.dry_run = false;
  EXPECT_GE(value_or_throw(cluster_.upgrade(v1_definitions_, options)).at(0).rewritten, 3);
  EXPECT_THAT(widgets_.count_stored_versions(), ElementsAre(Pair("v1", 3)));
  EXPECT_EQ(widgets_.get_live_crd().get_version_names().size(), 1);
  EXPECT_FALSE(value_or_throw(cluster_.upgrade(v1_definitions_, options)).at(0).changed);
  const ClusterStatus status =
      value_or_throw(cluster_.status({.crds = {widgets_.get_crd_name()}, .dependents = {"none"}}));
  EXPECT_FALSE(status.crds.at(0).needs_migration);
}

TEST_F(LibraryCluster, UpgradeLosesOnlyAllowedFieldsAndBacksThemUp) {
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"))));
  widgets_.apply_object("v1alpha1", "w", "{size: 1, color: red}");
  const Definitions next =
      parse_definitions(widgets_.build_crd({{"v1", "size: {type: integer}"}}, "v1"));
  const TemporaryDirectory files;
  UpgradeOptions options{.dependents = {"none"},
                         .backup_file = files.get_path("backup.json"),
                         .settle = std::chrono::seconds(0)};

  const auto refusal = cluster_.upgrade(next, options);
  ASSERT_FALSE(refusal);
  EXPECT_EQ(refusal.error().kind, Error::Kind::Refused);
  EXPECT_THAT(refusal.error().message, HasSubstr("spec.color"));
  EXPECT_THAT(refusal.error().hint, HasSubstr("allow_loss"));
  EXPECT_THAT(widgets_.count_stored_versions(), ElementsAre(Pair("v1alpha1", 1)));

  options.allow_loss = {"spec.color"};
  EXPECT_THAT(value_or_throw(cluster_.upgrade(next, options)).at(0).notes,
              ::testing::Contains(HasSubstr(options.backup_file)));
  EXPECT_EQ(widgets_.get_object("v1", "w")["spec"], from_yaml("{size: 1}"));
  EXPECT_THAT(value_or_throw(read_file(options.backup_file)), HasSubstr("red"));
}

TEST_F(LibraryCluster, TheDefaultBackupIsInTheWorkingDirectory) {
  value_or_throw(cluster_.apply(v1_definitions_));
  widgets_.apply_object("v1", "w", "{size: 1, color: red}");
  const Definitions next =
      parse_definitions(widgets_.build_crd({{"v1", "size: {type: integer}"}}, "v1"));
  const TemporaryDirectory files;
  const auto refusal = cluster_.apply(
      next, {.backup_file = files.get_path("missing/backup.json"), .allow_data_loss = true});
  ASSERT_FALSE(refusal);
  EXPECT_THAT(refusal.error().hint, ::testing::EndsWith(" backup_file"));

  const std::filesystem::path previous_directory = std::filesystem::current_path();
  std::filesystem::current_path(files.get_path());
  const auto outcomes = cluster_.apply(next, {.allow_data_loss = true});
  std::filesystem::current_path(previous_directory);
  const std::filesystem::directory_iterator backup(files.get_path());
  ASSERT_TRUE(backup != std::filesystem::directory_iterator());
  EXPECT_THAT(value_or_throw(read_file(backup->path())), HasSubstr("red"));
  EXPECT_THAT(value_or_throw(outcomes).at(0).notes,
              ::testing::Contains(HasSubstr(backup->path().string())));
}

TEST_F(LibraryCluster, StatusReportsWhatAnotherReleaseRejects) {
  // Before Kubernetes 1.37 the multipleOf quotient is not rounded, and since 1.36 a number with the
  // format `float` must be within the float32 range.
  const bool is_new_server = get_control_plane().get_minor_version() >= 37;
  value_or_throw(cluster_.apply(parse_definitions(widgets_.build_crd(
      {{"v1", "price: {type: number, multipleOf: 0.01}, size: {type: number, format: float}"}},
      "v1"))));
  widgets_.apply_object("v1", "w", is_new_server ? "{price: 19.99}" : "{size: 1.0e+39}");
  const ClusterStatus status = value_or_throw(cluster_.status(
      {.crds = {widgets_.get_crd_name()}, .dependents = {"none"}, .kubernetes_version = "1.36"}));
  const ReleaseRejection& rejection = status.crds.at(0).rejections.at(0);
  EXPECT_EQ(rejection.effect, ReleaseRejection::Effect::ObjectCreate);
  EXPECT_THAT(rejection.examples, ElementsAre("default/w"));
  EXPECT_THAT(rejection.kubernetes_versions, ElementsAre("1.36"));
}

TEST_F(LibraryCluster, InvalidOptionsAreNamedAsMembers) {
  const auto expect_bad_input = [](const auto& result, const char* prefix) {
    ASSERT_FALSE(result) << prefix;
    EXPECT_EQ(result.error().kind, Error::Kind::BadInput);
    EXPECT_THAT(result.error().message, ::testing::StartsWith(prefix));
  };
  expect_bad_input(cluster_.upgrade(v1_definitions_, {.allow_loss = {"spec["}}), "allow_loss: ");
  expect_bad_input(cluster_.migrate(v1_definitions_, {.allow_loss = {"spec["}}), "allow_loss: ");
  expect_bad_input(cluster_.upgrade(v1_definitions_, {.fail_on = {"reject"}}), "fail_on: ");
  expect_bad_input(cluster_.apply(v1_definitions_, {.helm_release = "a"}), "helm_release: ");
  expect_bad_input(cluster_.upgrade(v1_definitions_, {.webhook_deployment = "a"}),
                   "webhook_deployment: ");
  expect_bad_input(cluster_.upgrade(v1_definitions_,
                                    {.webhook_url = "https://127.0.0.1", .webhook_service = "a/b"}),
                   "webhook_url excludes");
  expect_bad_input(cluster_.status({.crds = {"a"}, .selector = "b"}), "StatusOptions");
  expect_bad_input(cluster_.status({.kubernetes_version = "2"}), "kubernetes_version: ");
  expect_bad_input(cluster_.apply(v1_definitions_, {.reverse = true}), "Cluster::apply");
}

TEST_F(LibraryCluster, ReadsAndWritesObjects) {
  EXPECT_FALSE(cluster_.get(type_, "default", "w")) << "a missing type is not a missing object";
  value_or_throw(cluster_.apply(v1_definitions_));
  EXPECT_TRUE(value_or_throw(cluster_.get(type_, "default", "w")).is_null());

  const Value stale = widgets_.apply_object("v1", "w", "{size: 1}");
  Value desired = widgets_.build_object("v1", "w", "{size: 2}");
  desired.ensure("metadata").ensure("labels").ensure("team") = "a";
  EXPECT_EQ(cluster_.apply_object(type_, desired, {"op"}).error().kind, Error::Kind::Refused);
  EXPECT_EQ(value_or_throw(cluster_.apply_object(type_, desired, {"op", true}))["spec"],
            from_yaml("{size: 2}"));
  EXPECT_EQ(cluster_.apply_object(type_, stale, {"op", true}).error().kind, Error::Kind::Refused);

  desired.ensure("status") = from_yaml("{phase: Ready}");
  value_or_throw(cluster_.apply_status(type_, desired, {"op"}));
  EXPECT_EQ(value_or_throw(cluster_.get(type_, "default", "w"))["status"], desired["status"]);

  EXPECT_EQ(value_or_throw(cluster_.list(type_, {"default", "team=a"})).size(), 1);
  EXPECT_EQ(value_or_throw(cluster_.list(type_, {"default", "team=b"})).size(), 0);
  EXPECT_EQ(value_or_throw(cluster_.list(type_, {"kube-system"})).size(), 0);
}

TEST_F(LibraryCluster, RejectsNamesThatAlterTheUrlPath) {
  for (const Result<Value>& result :
       {cluster_.get(type_, "default", ""), cluster_.get(type_, "default", ".."),
        cluster_.get(type_, "..", "w"), cluster_.get({"v1", "pods?watch=1"}, "default", "w"),
        cluster_.get({"../v1", "pods"}, "default", "w"), cluster_.apply_object(type_, {}, {"op"}),
        cluster_.apply_object(type_, widgets_.build_object("v1", "w", "{}"), {})}) {
    ASSERT_FALSE(result);
    EXPECT_EQ(result.error().kind, Error::Kind::BadInput) << result.error().message;
  }
}

}  // namespace
}  // namespace crdsmith::testing
