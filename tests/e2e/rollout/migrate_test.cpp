#include <fmt/format.h>

#include <csignal>

#include "e2e/cluster_test.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

class Migrate : public ClusterTest {
 protected:
  void expect_migrated_objects(int objects) const {
    EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", objects}}));
    EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
    EXPECT_TRUE(widgets_.get_live_crd().get_metadata()["annotations"].is_null());
  }

  void expect_untrimmed_stored_versions() const {
    EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1alpha1", "v1"));
  }

  // Calls `concurrent_write` just before the first write of the object `name` reaches the API
  // server.
  ProgramOutput run_migrate_with_concurrent_write(
      const std::string& name, const std::function<void()>& concurrent_write) const {
    std::once_flag once;
    const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
      if (is_object_write(request) && request.target.contains("/" + name + "?"))
        std::call_once(once, concurrent_write);
      return forward(request);
    });
    return run_migrate({}, proxy.get_port());
  }
};

TEST_F(Migrate, RewritesTrimsAndIsIdempotent) {
  switch_storage_with_objects(130);
  const std::vector<std::string> initial_versions = get_resource_versions();
  EXPECT_THAT(run_migrate({"--dry-run"}),
              ExitsWithOutput(0, "130 of 130 objects would be rewritten (dry run)"));
  EXPECT_EQ(get_resource_versions(), initial_versions);

  std::atomic<int> writes = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.method != "GET") ++writes;
    return forward(request);
  });
  EXPECT_EQ(run_migrate().out,
            widgets_.get_crd_name() + " migrated: 130 of 130 objects rewritten\n");
  expect_migrated_objects(130);
  EXPECT_EQ(run_migrate({}, proxy.get_port()).out, widgets_.get_crd_name() + " unchanged\n");
  EXPECT_EQ(writes, 0);
  EXPECT_THAT(run_migrate({"--force"}, proxy.get_port()), ExitsWithOutput(0, "130 of 130"));
  EXPECT_GE(writes, 130);
}

TEST_F(Migrate, SelectsCrdsByLabelAndHandlesClusterScope) {
  Value crd = widgets_.build_crd(both_versions_, "v1alpha1");
  crd.ensure("spec").ensure("scope") = "Cluster";
  ASSERT_THAT(run_apply(crd), ExitsWith(0));
  run_kubectl({"create", "-f",
               save_document(widgets_.build_object("v1alpha1", "a", "{size: 9007199254740993}"))});
  crd.ensure("spec").ensure("versions") =
      widgets_.build_crd(both_versions_, "v1")["spec"]["versions"];
  ASSERT_THAT(run_apply(crd, {"--label", "test=" + widgets_.get_group()}), ExitsWith(0));

  EXPECT_THAT(run_crdsmith({"migrate", "widgets.tset.example.com"}),
              ExitsWithOutput(2, "the cluster has no CRD named"));
  EXPECT_THAT(run_crdsmith({"migrate", "--all", "--dry-run"}).out,
              HasSubstr(widgets_.get_crd_name() + " would be migrated"));
  EXPECT_EQ(run_crdsmith({"migrate", "-l", "test=" + widgets_.get_group()}).out,
            widgets_.get_crd_name() + " migrated: 1 of 1 object rewritten\n");
  expect_migrated_objects(1);
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"]["size"].integer(), 9007199254740993);
}

TEST_F(Migrate, WritesThroughAServedVersionWhenStorageIsUnserved) {
  switch_storage_after_callback({{"v1alpha1"}, {.name = "v1", .served = false}},
                                [&] { widgets_.apply_widgets("v1alpha1", 3); });
  EXPECT_THAT(run_migrate(), ExitsWith(0));
  expect_migrated_objects(3);
}

TEST_F(Migrate, AcceptsRatchetedValuesAndDetectsAnInvalidObjectBeforeAnyWrite) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
  widgets_.apply_widgets("v1alpha1", 5, "{color: far-too-long}");
  Value without_spec = widgets_.build_object("v1alpha1", "bad", "{}");
  without_spec.erase("spec");
  ASSERT_TRUE(widgets_.try_apply_widget(without_spec, "alice").is_ok());
  Value strict = widgets_.build_crd(
      {{"v1alpha1"}, {"v1", "size: {type: integer}, color: {type: string, maxLength: 3}"}}, "v1");
  strict.ensure("spec")
      .ensure("versions")
      .items()[1]
      .ensure("schema")
      .ensure("openAPIV3Schema")
      .ensure("required") = from_yaml("[spec]");
  widgets_.install_crd(strict);

  expect_refusal([&](const std::vector<std::string>& flags) { return run_migrate(flags); },
                 "spec: Required value");
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1alpha1", 6}}));
  expect_untrimmed_stored_versions();

  widgets_.delete_object("v1", "bad");
  EXPECT_THAT(run_migrate(), ExitsWith(0));
  expect_migrated_objects(5);
}

TEST_F(Migrate, AnObjectInAForceRemovedNamespaceIsNotTreatedAsDeleted) {
  const std::string lost = "lost-" + split_nonempty_parts(widgets_.get_group(), '.').front();
  run_kubectl({"create", "namespace", lost});
  switch_storage_after_callback(both_versions_, [&] {
    widgets_.apply_object("v1alpha1", fmt::format("{0}/{0}", lost), "{size: 1}");
  });
  plane_.delete_stored_object("namespaces/" + lost);
  // API servers newer than 1.34 allow every update in a namespace that does not exist.
  if (plane_.get_minor_version() <= 34) {
    expect_refusal([&](const std::vector<std::string>& flags) { return run_migrate(flags); },
                   "create the namespace again");
    expect_untrimmed_stored_versions();
    run_kubectl({"create", "namespace", lost});
  }
  EXPECT_THAT(run_migrate(), ExitsWith(0));
  expect_migrated_objects(1);
}

TEST_F(Migrate, TerminatingObjectsAndNamespacesAreMigrated) {
  const std::string ending = "ending-" + split_nonempty_parts(widgets_.get_group(), '.').front();
  run_kubectl({"create", "namespace", ending});
  switch_storage_after_callback(both_versions_, [&] {
    widgets_.apply_object("v1alpha1", ending + "/a", "{size: 1}");
    widgets_.apply_object("v1alpha1", "b", "{size: 1}");
    widgets_.patch_object("v1alpha1", "b", "metadata: {finalizers: [example.com/wait]}",
                          "controller");
    widgets_.delete_object("v1alpha1", "b");
  });
  run_kubectl({"delete", "namespace", ending, "--wait=false"});
  EXPECT_THAT(run_migrate(), ExitsWith(0));
  expect_migrated_objects(2);
}

TEST_F(Migrate, AConcurrentlyDeletedObjectStaysDeleted) {
  switch_storage_with_objects(3);
  EXPECT_THAT(run_migrate_with_concurrent_write("w1", [&] { widgets_.delete_object("v1", "w1"); }),
              ExitsWith(0));
  expect_migrated_objects(2);
}

TEST_F(Migrate, AConcurrentlyRecreatedObjectKeepsItsNewContent) {
  switch_storage_with_objects(3);
  const auto recreate = [&] {
    widgets_.delete_object("v1", "w1");
    widgets_.apply_object("v1alpha1", "w1", "{color: new}", "bob");
  };
  EXPECT_THAT(run_migrate_with_concurrent_write("w1", recreate), ExitsWith(0));
  expect_migrated_objects(3);
  EXPECT_EQ(widgets_.get_stored_objects()["w1"]["spec"], from_yaml("color: new"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["w1"]),
              ElementsAre("bob Apply v1"));
}

TEST_F(Migrate, AConcurrentManagerKeepsItsValueAndItsEntry) {
  switch_storage_with_objects(3);
  EXPECT_THAT(run_migrate_with_concurrent_write(
                  "w1", [&] { widgets_.apply_object("v1alpha1", "w1", "{color: red}", "bob"); }),
              ExitsWith(0));
  EXPECT_EQ(widgets_.get_stored_objects()["w1"]["spec"], from_yaml("{size: 1, color: red}"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["w1"]),
              ElementsAre("alice Apply v1", "bob Apply v1"));
}

TEST_F(Migrate, AConcurrentlyChangedCrdIsNotTrimmed) {
  switch_storage_with_objects(3);
  const auto flip_and_back = [&] {
    widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
    widgets_.apply_object("v1", "unseen", "{size: 1}");
    widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  };
  EXPECT_THAT(run_migrate_with_concurrent_write("w1", flip_and_back),
              ExitsWithOutput(3, "someone else changed the CRD"));
  expect_untrimmed_stored_versions();
  EXPECT_THAT(run_migrate(), ExitsWith(0));
  expect_migrated_objects(4);
}

TEST_F(Migrate, ASecondRunResumesAfterAKill) {
  constexpr int kObjectCount = 200;
  switch_storage_with_objects(kObjectCount);
  std::atomic<int> writes = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (is_object_write(request)) ++writes;
    return forward(request);
  });
  for (const int signal : {SIGINT, SIGKILL}) {
    Program program(
        build_command({"migrate", widgets_.get_crd_name(), "--qps", "40"}, proxy.get_port()));
    const int target_write_count = writes + 30;
    wait_until("some writes", [&] { return writes >= target_write_count; });
    program.send_signal(signal);
    EXPECT_THAT(program.wait_for_exit(), ExitsWith(signal == SIGINT ? 3 : 128 + SIGKILL));
    expect_untrimmed_stored_versions();
  }
  const int remaining_count = widgets_.count_stored_versions()["v1alpha1"];
  ASSERT_GT(remaining_count, 0);
  const ProgramOutput resumed = run_migrate({"-o", "json"});
  EXPECT_THAT(resumed, ExitsWith(0));
  EXPECT_LE(resumed.parse_stdout()["crds"].items()[0]["rewritten"].integer(), remaining_count);
  expect_migrated_objects(kObjectCount);
}

TEST_F(Migrate, RetriesAfterOverloadAndLostResponses) {
  switch_storage_with_objects(100);
  std::atomic<int> requests = 0;
  std::atomic<int> in_flight = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    const int number = ++requests;
    if (number % 11 == 0) return ServerResponse{429, "Too many requests"};
    if (number % 13 == 0) return ServerResponse{500, "{}"};
    EXPECT_LE(++in_flight, 4);
    ServerResponse reply = forward(request);
    --in_flight;
    reply.drops_connection = number % 7 == 0;
    return reply;
  });
  EXPECT_THAT(run_migrate({"--concurrency", "4"}, proxy.get_port()), ExitsWith(0));
  expect_migrated_objects(100);
  for (const auto& [name, object] : widgets_.get_stored_objects())
    EXPECT_THAT(describe_managed_fields(object), ElementsAre("alice Apply v1"));
}

TEST_F(Migrate, StatusExplainsAPrematureTrimAndForceRecovers) {
  switch_storage_with_objects(3);
  widgets_.set_stored_versions({"v1"});
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name()}),
              ExitsWithOutput(3, "add that version back"));

  ASSERT_THAT(run_apply(widgets_.build_crd(both_versions_, "v1")), ExitsWith(0));
  EXPECT_THAT(run_migrate({"--force"}), ExitsWith(0));
  expect_migrated_objects(3);
}

TEST_F(Migrate, StatusShowsStoredVersionsStaleEntriesAndBlockers) {
  switch_storage_with_objects(2);
  const ProgramOutput output = run_crdsmith({"status", widgets_.get_crd_name(), "-o", "json"});
  Value expected = from_yaml(R"(
servedVersions: [v1alpha1, v1]
storageVersion: v1
storedVersions: [v1alpha1, v1]
objects: 2
staleEntries: 2
staleReferences: 0
manager: ""
blockers:
  v1alpha1: [objects may be stored in it, it is named by 2 managedFields entries]
)");
  expected.ensure("name") = widgets_.get_crd_name();
  EXPECT_EQ(output.parse_stdout()["crds"], Value::list({expected}));
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name(), "--check"}),
              ExitsWithOutput(1, "v1alpha1,v1  2        2"));
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name(), "--check"}), ExitsWith(0));
}

}  // namespace
}  // namespace crdsmith::testing
