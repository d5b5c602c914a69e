#include <fmt/format.h>

#include <atomic>
#include <csignal>
#include <mutex>

#include "base/thread_pool.hpp"
#include "e2e/cluster_test.hpp"
#include "support/cluster/webhook_process.hpp"
#include "support/network/tcp_proxy.hpp"

namespace crdsmith::testing {
namespace {

class Contexts : public ClusterTest {
 protected:
  void add_context(const std::string& name, const ControlPlane& plane, int port = 0) {
    const auto entry = [&](const std::string& kind, const Value& fields) {
      config_.ensure(kind + "s").append(Value::map({{"name", name}, {kind, fields}}));
    };
    entry("context", Value::map({{"cluster", name}, {"user", name}}));
    entry("user", Value::map({{"token", ControlPlane::kAdminToken}}));
    entry("cluster", Value::map({{"server", plane.make_connection(port).server.get_url()},
                                 {"certificate-authority", plane.get_files().get_path("ca.crt")}}));
  }

  ProgramOutput run_in_contexts(const std::vector<std::string>& contexts,
                                std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {kCrdsmith, "--kubeconfig", save_document(config_)});
    for (const std::string& name : contexts) arguments.push_back("--context=" + name);
    return run_program(arguments);
  }

  Value config_;
};

TEST_F(Contexts, EachClusterHasItsOwnReportAndBackup) {
  const ControlPlane other;
  const Widgets others(other, widgets_.get_group());
  add_context("east", plane_);
  add_context("aws:cluster/west", other);
  add_context("down", plane_, find_free_port());
  const std::vector<std::string> two = {"east", "aws:cluster/west"};
  const std::string name = widgets_.get_crd_name();

  EXPECT_THAT(run_in_contexts(two, {"apply", "-f",
                                    save_document(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"))}),
              ExitsWithOutput(0, "Context east:\n" + name + " created\n\n"));
  widgets_.apply_object("v1alpha1", "a", "{size: 1}");
  others.apply_object("v1alpha1", "b", "{size: 1, color: red}");
  const std::string next =
      save_document(widgets_.build_crd({{"v1", "size: {type: integer}"}}, "v1"));

  const ProgramOutput mixed =
      run_in_contexts({"down", two[0], two[1]}, {"upgrade", "-f", next, "--dry-run"});
  EXPECT_THAT(mixed, ExitsWithOutput(3, "Plan for east:\n"));
  EXPECT_THAT(
      mixed.out,
      HasSubstr("1 of 3 clusters are fine; see down (exit 3), aws:cluster/west (exit 1)\n"));
  EXPECT_THAT(mixed.err, HasSubstr("error: down: cannot reach"));
  EXPECT_THAT(mixed.err, HasSubstr("refused: aws:cluster/west: " + name));

  widgets_.apply_object("v1alpha1", "a", "{size: 1, color: blue}");
  const ProgramOutput upgraded =
      run_in_contexts(two, {"upgrade", "-f", next, "--settle=0", "--allow-data-loss", "--backup",
                            files_.get_path("old.json"), "-o", "json"});
  ASSERT_THAT(upgraded, ExitsWith(0));
  EXPECT_EQ(upgraded.parse_stdout()["clusters"].items()[0]["backup"].text(),
            files_.get_path("old-east.json"));
  EXPECT_THAT(value_or_throw(read_file(files_.get_path("old-east.json"))), HasSubstr("blue"));
  EXPECT_THAT(value_or_throw(read_file(files_.get_path("old-aws%3Acluster%2Fwest.json"))),
              HasSubstr("red"));
  EXPECT_EQ(others.count_stored_versions(), (Counts{{"v1", 1}}));

  const Value status =
      run_in_contexts({"down", "east"}, {"status", name, "-o", "json"}).parse_stdout();
  const auto clusters = status["clusters"].items();
  ASSERT_EQ(clusters.size(), 2);
  EXPECT_EQ(clusters[0]["context"].text(), "down");
  EXPECT_EQ(clusters[0]["exitCode"].integer(), 3);
  EXPECT_THAT(clusters[0]["error"]["message"].text(), HasSubstr("cannot reach"));
  EXPECT_EQ(clusters[1]["crds"],
            run_crdsmith({"status", name, "-o", "json"}).parse_stdout()["crds"]);
}

TEST_F(Contexts, AnUnresponsiveClusterDoesNotBlockOthers) {
  switch_storage_with_objects(3);
  std::atomic<bool> other_finished_first = false;
  const HttpServer silent(plane_, [&](const ServerRequest&) {
    wait_until("the other",
               [&] { return widgets_.get_live_crd().get_stored_versions().size() == 1; });
    other_finished_first = true;
    return ServerResponse{.code = 403};
  });
  add_context("silent", plane_, silent.get_port());
  add_context("up", plane_);
  EXPECT_THAT(run_in_contexts({"silent", "up"}, {"migrate", widgets_.get_crd_name(), "--settle=0"}),
              ExitsWithOutput(1, "Context up:\n" + widgets_.get_crd_name() + " migrated"));
  EXPECT_TRUE(other_finished_first);
}

TEST_F(Contexts, ASingleContextKeepsTheOutputAndUsageErrorsWriteNothing) {
  switch_storage_with_objects(1);
  add_context("east", plane_);
  add_context("west", plane_);
  const std::vector<std::string> initial_versions = get_resource_versions();
  const std::vector<std::string> status = {"status", widgets_.get_crd_name()};
  EXPECT_EQ(run_in_contexts({"east"}, status).out, run_crdsmith(status).out);
  EXPECT_EQ(run_in_contexts({"east", "east"}, status).out, run_crdsmith(status).out);
  EXPECT_THAT(run_in_contexts({"east", "wets"}, {"migrate", widgets_.get_crd_name()}),
              ExitsWithOutput(2, "wets"));
  EXPECT_THAT(run_in_contexts({"east", "west"}, {"owners", "widgets/w0"}),
              ExitsWithOutput(2, "owners takes only one --context"));
  EXPECT_THAT(run_in_contexts({"east"}, {"--context=west", "owners", "widgets/w0"}),
              ExitsWithOutput(2, "only one"));
  EXPECT_EQ(get_resource_versions(), initial_versions);
}

using Shards = ClusterTest;

TEST_F(Shards, AssignmentIsStableWhenOtherCrdsAreAdded) {
  const std::string label = "test=" + widgets_.get_group();
  const auto install = [&](const std::vector<std::string>& kinds) {
    std::vector<std::string> arguments = {"apply", "--label", label};
    for (const std::string& kind : kinds) {
      arguments.push_back("--filename=" + save_document(make_crd("shards.example.com", kind,
                                                                 both_versions_, "v1")));
    }
    ASSERT_THAT(run_crdsmith(arguments), ExitsWith(0));
  };
  const auto get_shard_crds = [&](const std::string& shard, const std::string& index = "") {
    const Value json =
        run_program(build_command({"migrate", "-l", label, "--shard", shard, "-o", "json"}),
                    {{"JOB_COMPLETION_INDEX", index}})
            .parse_stdout();
    std::vector<std::string> names;
    for (const Value& crd : json["crds"].items())
      names.push_back(split_nonempty_parts(crd["name"].text(), '.')[0]);
    return join_strings(names, " ");
  };
  install({"Bolt", "Cog", "Nut", "Pin", "Rod"});
  // Pods of different releases must compute the same shards, so these assignments must never
  // change.
  EXPECT_EQ(get_shard_crds("0/2"), "bolts cogs nuts rods");
  EXPECT_EQ(get_shard_crds("2", "1"), "pins");
  install({"Axle"});
  EXPECT_EQ(get_shard_crds("2", "0"), "axles bolts cogs nuts rods");
  EXPECT_EQ(get_shard_crds("1/2", "0"), "pins");
  for (const char* shard : {"2/2", "0/0", "-1/2", "2", "1/", "a/b", "0/2/3", ""}) {
    EXPECT_THAT(run_program(build_command({"migrate", "--all", "--shard", shard}),
                            {{"JOB_COMPLETION_INDEX", ""}}),
                ExitsWithOutput(2, "there is no such shard"))
        << shard;
  }
}

using TwoRuns = ClusterTest;

// The default in an atomic list makes each rewrite require two writes, and the other run can write
// between them.
TEST_F(TwoRuns, PreserveValuesFieldManagersAndStoredVersions) {
  constexpr int kObjectCount = 60;
  const auto fields = [](const std::string& extra) {
    return "size: {type: integer}, color: {type: string}, ports: {type: array, items: "
           "{type: object, properties: {port: {type: integer}, protocol: {type: string" +
           extra + "}}}}";
  };
  switch_storage_after_callback({{"v1alpha1", fields("")}, {"v1", fields(", default: TCP")}}, [&] {
    widgets_.apply_widgets("v1alpha1", kObjectCount, "{size: 1, ports: [{port: 80}]}");
  });
  std::mutex mutex;
  std::map<std::string, int> writes;
  std::atomic<int> checkpoints = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.body.contains("settledAt")) {
      ++checkpoints;
      wait_until("both runs to begin", [&] { return checkpoints >= 2; });
    }
    if (request.method == "PATCH" && request.target.contains("/status") &&
        !request.target.contains("dryRun")) {
      EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", kObjectCount}}));
    }
    if (is_object_write(request)) {
      const std::string name =
          value_or_throw(parse_json(request.body, "put"))["metadata"]["name"].text();
      std::unique_lock lock(mutex);
      const bool interferes = ++writes[name] == 2 && name.ends_with('0');
      lock.unlock();
      if (interferes) widgets_.apply_object("v1", name, "{color: red}", "bob");
    }
    return forward(request);
  });
  const std::vector<std::string> migration = build_command(
      {"migrate", widgets_.get_crd_name(), "--settle=0", "--concurrency=3"}, proxy.get_port());
  Program first(migration);
  Program second(migration);
  EXPECT_THAT(first.wait_for_exit(), ExitsWith(0));
  EXPECT_THAT(second.wait_for_exit(), ExitsWith(0));

  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
  EXPECT_TRUE(widgets_.get_live_crd().get_metadata()["annotations"].is_null());
  for (const auto& [name, object] : widgets_.get_stored_objects()) {
    const bool is_shared = name.ends_with('0');
    Value spec = from_yaml("{size: 1, ports: [{port: 80, protocol: TCP}]}");
    if (is_shared) spec.ensure("color") = "red";
    EXPECT_EQ(object["spec"], spec) << name;
    EXPECT_EQ(join_strings(describe_managed_fields(object)),
              is_shared ? "alice Apply v1, bob Apply v1" : "alice Apply v1");
    for (const Value& entry : object["metadata"]["managedFields"].items()) {
      EXPECT_EQ(entry["fieldsV1"], from_yaml(entry["manager"].text() == "bob"
                                                 ? "{'f:spec': {'f:color': {}}}"
                                                 : "{'f:spec': {'f:ports': {}, 'f:size': {}}}"))
          << name;
    }
  }
}

// Simulates Helm replacing a Job whose pod is still running. For each write of the first run, the
// second run completes just before that write.
TEST_F(TwoRuns, AnUpgradeDoesNotRevertAConcurrentOneThatFinishedFirst) {
  constexpr std::size_t kWriteCount = 10;
  for_each_index(kWriteCount, kWriteCount, [&](std::size_t write_index) {
    SCOPED_TRACE(write_index);
    const Widgets widgets(plane_, fmt::format("turn{}.{}", write_index, widgets_.get_group()));
    widgets.install_crd(widgets.build_crd({{"v1alpha1"}}, "v1alpha1"));
    widgets.apply_object("v1alpha1", "a", "{color: red}");
    Value next = make_color_move_crd(widgets.get_group(), "v1");
    next.ensure("spec").ensure("versions") = Value::list({schema::Crd(next).get_version("v1")});
    const TemporaryDirectory files;
    const std::vector<std::string> arguments = {
        "upgrade",
        "-f",
        files.write_file("crd.json", to_json(next)),
        "--rules",
        files.write_file("rules.yaml", format_color_move_rules(widgets.get_group())),
        "--backup",
        files.get_path("backup"),
        "--settle=2s"};
    std::atomic<std::size_t> writes = 0;
    const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
      if (request.method != "GET" && !request.target.contains("dryRun") &&
          writes++ == write_index) {
        EXPECT_THAT(run_crdsmith(arguments), ExitsWith(0));
      }
      return forward(request);
    });
    const ProgramOutput overtaken = run_crdsmith(arguments, proxy.get_port());
    EXPECT_TRUE(overtaken.code == 0 || overtaken.err.contains("changed the CRD meanwhile"))
        << overtaken;
    EXPECT_THAT(overtaken.err, Not(HasSubstr("serves only")));
    EXPECT_GT(writes, write_index);

    const schema::Crd live = widgets.get_live_crd();
    EXPECT_THAT(live.get_version_names(), ElementsAre("v1"));
    EXPECT_THAT(live.get_stored_versions(), ElementsAre("v1"));
    EXPECT_TRUE(live.get_metadata()["annotations"].is_null());
    EXPECT_EQ(widgets.get_stored_objects()["a"]["spec"], from_yaml("{paint: {color: red}}"));
    EXPECT_THAT(describe_managed_fields(widgets.get_stored_objects()["a"]),
                ElementsAre("alice Apply v1"));
  });
}

TEST_F(TwoRuns, TheSecondRunDoesNotSkipItsWaitForTheFirstRunsCheckpoint) {
  switch_storage_with_objects(20);
  const Program first(build_command({"migrate", widgets_.get_crd_name(), "--settle=0", "--qps=5"}));
  wait_until("a checkpoint",
             [&] { return !widgets_.get_live_crd().get_metadata()["annotations"].is_null(); });
  first.send_signal(SIGSTOP);

  std::atomic<bool> waits = false;
  std::atomic<bool> writes = false;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.target == "/apis/" + widgets_.get_group() + "/v1") waits = true;
    if (request.method != "GET" && !request.target.contains("dryRun")) writes = true;
    return forward(request);
  });
  const Program second(
      build_command({"migrate", widgets_.get_crd_name(), "--settle=1h"}, proxy.get_port()));
  wait_until("the second run", [&] { return waits || writes; });
  EXPECT_FALSE(writes);
}

}  // namespace
}  // namespace crdsmith::testing
