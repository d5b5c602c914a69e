#include <gmock/gmock.h>

#include <csignal>

#include "encoding/json/json.hpp"
#include "operations/cluster_json.hpp"
#include "project.hpp"
#include "support/cluster/webhook_process.hpp"
#include "support/printers.hpp"

// Tests the names that users' scripts, dashboards and alerts depend on. Add names, but never change
// one.
namespace crdsmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

// Expects `object` to contain each of the space-separated `keys`.
void expect_json_keys(const Value& object, std::string_view keys) {
  for (const std::string& key : split_nonempty_parts(keys, ' '))
    EXPECT_NE(object.find(key), nullptr) << key << " in " << to_json(object);
}

Value get_first_item(const Value& list) {
  return list.items().empty() ? Value() : list.items().front();
}

TEST(StableInterface, CommandsAndFlags) {
  struct Command {
    std::string name;
    std::string flags;
    bool has_connection_flags = false;
  };
  const std::vector<Command> commands = {
      {"gen",
       "--output-dir --check --rules --max-desc-len --allow-dangerous-types "
       "--ignore-unexported-fields --generate-embedded-object-meta --header-file --year "
       "--omit-tool-version --preserve-unknown-fields "
       "--deprecated-v1beta1-compatibility-preserve-unknown-fields --crd-versions "
       "--load-build-tags --markers"},
      {"patch",
       "--manifests --check --rules --max-desc-len --allow-dangerous-types "
       "--ignore-unexported-fields --generate-embedded-object-meta --header-file --year "
       "--omit-tool-version --preserve-unknown-fields "
       "--deprecated-v1beta1-compatibility-preserve-unknown-fields --crd-versions "
       "--load-build-tags"},
      {"controller-gen", "--version --check --load-build-tags"},
      {"decorate", "-f --filename --rules --versions -i --in-place --check"},
      {"validate", "-f --filename --crds --old --field-validation --status --print-stored", true},
      {"check", "--objects --rules --fail-on --baseline --update-baseline", true},
      {"status", "-l --selector --dependents --check", true},
      {"apply",
       "-f --filename --only --set --feature --label --annotation --helm-release --webhook-url "
       "--webhook-service --webhook-ca --webhook-deployment --no-webhook-policy --managed-by "
       "--take-ownership --fail-on --allow-invalid --rules --dry-run --allow-loss "
       "--allow-data-loss --backup --dependents --settle --timeout --max-request-bytes "
       "--max-crd-bytes",
       true},
      {"migrate",
       "-l --selector --all --force --shard --rules --dry-run --allow-loss --allow-data-loss "
       "--backup --dependents --settle --timeout --max-request-bytes --max-crd-bytes",
       true},
      {"upgrade",
       "-f --filename --only --set --feature --label --annotation --helm-release --webhook-url "
       "--webhook-service --webhook-ca --webhook-deployment --no-webhook-policy --managed-by "
       "--take-ownership --fail-on --allow-invalid --rules --dry-run --allow-loss "
       "--allow-data-loss --backup --dependents --settle --timeout --max-request-bytes "
       "--max-crd-bytes --reverse",
       true},
      {"normalize", "-f --filename --rules --crds --controller -i --in-place --check"},
      {"restore", "-f --filename --rules --crds --controller --original"},
      {"resolve",
       "-f --filename --live --address --terraform-schema --crds --rules --controller --lists "
       "--explain --drift"},
      {"owners", "-n --namespace -A --all-namespaces -l --selector -f --filename --manager", true},
      {"convert",
       "-f --filename --to --rules --crds -i --in-place --check --allow-data-loss --allow-invalid "
       "--self-test --count --seed"},
      {"serve",
       "--rules --crds --tls-cert --tls-key --client-ca --address --port --drain-delay "
       "--max-request-bytes --max-memory-bytes --max-connections --timeout --idle-timeout "
       "--print-policy"},
      {"owners transfer",
       "-n --namespace -A --all-namespaces -l --selector --from --to --operation --dry-run", true},
  };
  for (const Command& command : commands) {
    std::vector<std::string> arguments =
        split_nonempty_parts("__complete " + command.name + " -", ' ');
    arguments.insert(arguments.begin(), kCrdsmith);
    std::vector<std::string> actual = split_nonempty_parts(run_program_or_throw(arguments), '\n');
    for (std::string& line : actual) line.resize(line.find('\t'));
    std::string expected = command.flags + " -h --help -o --output";
    if (command.has_connection_flags)
      expected += " --kubeconfig --context --as --as-group --request-timeout --concurrency --qps";
    EXPECT_THAT(actual, IsSupersetOf(split_nonempty_parts(expected, ' '))) << command.name;
  }
}

TEST(StableInterface, JsonOfFileCommands) {
  const Project project;
  const auto run_json = [&](const std::string& command) {
    return project.run_shell("crdsmith -o json " + command).parse_stdout();
  };
  const Value validation = run_json("validate --crds crds.yaml -f legacy.yaml");
  expect_json_keys(get_first_item(validation["findings"]),
                   "file line column severity apiVersion kind name reason field message");
  expect_json_keys(validation["summary"], "valid invalid skipped updates warnings");

  const Value check = run_json("check crds.yaml next.yaml --objects objects.yaml");
  expect_json_keys(check, "findings accepted");
  expect_json_keys(get_first_item(check["findings"]),
                   "crd version path class message witness objectCount objects");

  expect_json_keys(get_first_item(run_json("gen ./v1 --output-dir out --check")["files"]),
                   "path result diff");
  project.write_types("\tSize chan int `json:\"size\"`");
  expect_json_keys(get_first_item(run_json("gen ./v1 --output-dir out")["diagnostics"]),
                   "severity file line column message hint");
  expect_json_keys(run_json("validate -f missing.yaml")["error"], "message hint");
}

TEST(StableInterface, JsonOfRollouts) {
  rollout::Report report{.crd = "widgets.example.com",
                         .error = make_refused_error("a", "b").error()};
  compat::Finding& change = report.breaking_changes.emplace_back();
  change.is_harmless = true;
  change.previous = change.suggested_rule = Value::map();
  using enum rollout::Finding::Kind;
  for (const auto kind : {LostField, LostOwner, KeptEntry, KeptField, Failure, Invalid})
    report.findings.add(std::vector<rollout::Finding>{{kind, "default/w", {}, "message"}});

  const Value result = operations::serialize_rollout_result({{report}, 1, "backup.json"}, false);
  expect_json_keys(result, "dryRun backup crds");
  const Value crd = get_first_item(result["crds"]);
  expect_json_keys(crd,
                   "name result steps notVerified objects rewritten dependents findingCount "
                   "findings findingGroups breaks error");
  expect_json_keys(get_first_item(crd["findings"]), "kind object path message");
  expect_json_keys(get_first_item(crd["findingGroups"]), "kind path message objects examples");
  expect_json_keys(get_first_item(crd["breaks"]), "harmless previous rule");
  std::vector<std::string> kinds;
  for (const Value& finding : crd["findings"].items()) kinds.push_back(finding["kind"].text());
  EXPECT_THAT(
      kinds, ElementsAre("lostField", "lostOwner", "keptEntry", "keptField", "failure", "invalid"));
}

TEST(StableInterface, RolloutResultValues) {
  using enum rollout::Action;
  std::vector<std::string> results;
  for (const rollout::Report& report :
       std::vector<rollout::Report>{{.action = None},
                                    {.action = Create},
                                    {.action = Update},
                                    {.action = Migrate},
                                    {.action = Upgrade},
                                    {.action = Reverse},
                                    {.is_skipped = true},
                                    {.error = make_refused_error("").error()},
                                    {.error = make_incomplete_error("").error()}}) {
    results.push_back(operations::format_report_result(report));
  }
  EXPECT_THAT(results, ElementsAre("unchanged", "created", "updated", "migrated", "upgraded",
                                   "reversed", "skipped", "refused", "failed"));
}

TEST(StableInterface, JsonOfStatus) {
  const Value status = operations::serialize_cluster_status(
      {.crds = {rollout::CrdStatus()}, .skipped_types = {{"secrets", "forbidden"}}});
  expect_json_keys(status, "crds uncheckedTypes");
  expect_json_keys(get_first_item(status["crds"]),
                   "name servedVersions storageVersion storedVersions objects staleEntries "
                   "staleReferences manager blockers");
}

// Sends three ConversionReviews: one that succeeds although a CEL expression fails, one that fails,
// and a malformed one.
class StableWebhookInterface : public ::testing::Test {
 protected:
  StableWebhookInterface() {
    webhook_.start_server(
        {"--drain-delay", "0s", "--max-memory-bytes", "100000000", "--max-connections", "5000"});
    const Value object = from_yaml(
        "{apiVersion: a.test/v1alpha1, kind: Widget, metadata: {name: w}, spec: {color: red}}");
    TlsClient client = webhook_.connect_client();
    client.send_post(format_conversion_review({object}, "a.test/v1"));
    client.send_post(format_conversion_review({object}, "a.test/v9"));
    client.send_post("{");
  }

  WebhookProcess webhook_{make_color_move_crd("a.test"), R"~(apiVersion: crdsmith/v1
kind: Rules
crd: widgets.a.test
versions:
- from: v1alpha1
  to: v1
  steps:
  - rename: {from: spec.color, to: spec.paint.color}
  - cel: {path: spec.paint.color, forward: "string(int(self))", backward: self}
  - add: {path: spec.finish}
)~"};
};

TEST_F(StableWebhookInterface, MetricsAndLabels) {
  const std::string metrics = webhook_.connect_client().send_get("/metrics").body;
  for (const std::string sample : {
           R"(converted_objects_total{crd="widgets.a.test",from="v1alpha1",to="v1"})",
           R"(failed_reviews_total{crd="widgets.a.test",reason="unknown_version"})",
           R"(failed_expressions_total{crd="widgets.a.test"})",
           "review_duration_seconds_count",
           "connections_total",
           "open_connections",
           R"(certificate_loads_total{result="loaded"})",
           R"(certificate_loads_total{result="rejected"})",
           "certificate_expiry_timestamp_seconds",
       }) {
    EXPECT_THAT(metrics, HasSubstr("\ncrdsmith_" + sample + " "));
  }
  for (const std::string reason :
       {"handshake", "client_certificate", "malformed", "headers_too_large", "too_large", "timeout",
        "overloaded", "evicted"}) {
    EXPECT_THAT(metrics, HasSubstr("\ncrdsmith_refusals_total{reason=\"" + reason + "\"} "));
  }
}

TEST_F(StableWebhookInterface, LogEventsAndFields) {
  webhook_.get_files().write_file("tls.crt", "not a certificate");
  webhook_.wait_for_log("certificate_rejected");
  webhook_.get_program().send_signal(SIGTERM);
  webhook_.wait_for_log("stopped");
  std::map<std::string, Value> events;
  for (const std::string& line : split_nonempty_parts(webhook_.read_log(), '\n')) {
    const Value entry = value_or_throw(parse_json(line, "log"));
    events[entry["event"].text()] = entry;
  }
  for (const auto& [event, fields] :
       std::map<std::string, std::string>{{"listening", "url"},
                                          {"draining", ""},
                                          {"stopped", ""},
                                          {"certificate_loaded", "expires"},
                                          {"certificate_rejected", "detail"},
                                          {"review_failed", "uid crd object reason"},
                                          {"expression_failed", "uid crd"},
                                          {"refused", "peer reason"},
                                          {"memory_budget_too_small", "detail"}}) {
    SCOPED_TRACE(event);
    expect_json_keys(events[event], "time level event " + fields);
  }
}

}  // namespace
}  // namespace crdsmith::testing
