#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "base/byte_encoding.hpp"
#include "client/watch.hpp"
#include "conversion/converter.hpp"
#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

// A real API server uses `serve` as its conversion webhook.
class Serve : public ClusterTest {
 protected:
  void SetUp() override {
    webhook_.start_server();
    ASSERT_THAT(run_apply(build_crd("v1alpha1"), get_webhook_flags()), ExitsWith(0));
  }

  void TearDown() override { delete_crd(plane_, widgets_); }

  Value build_crd(const std::string& storage) const {
    return make_color_move_crd(widgets_.get_group(), storage);
  }
  std::vector<std::string> get_webhook_flags() const {
    return {"--webhook-url", webhook_.get_url(), "--webhook-ca", webhook_.get_ca_file()};
  }
  Value list_objects(const std::string& version) const {
    return value_or_throw(plane_.get_admin_client().execute_request(
        {.path = widgets_.get_resource(version).format_path()}));
  }
  std::string get_apply_error(const std::string& version, std::string_view spec) const {
    return widgets_.try_apply_widget(widgets_.build_object(version, "a", spec), "carol")
        .get_message();
  }

  // Writes through one version and reads through the other, while `work` runs.
  void run_callback_with_concurrent_requests(const std::function<void()>& work) const {
    std::atomic<int> rounds = 0;
    const std::jthread client([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++rounds) {
        const std::string color = fmt::format("c{}", rounds.load());
        const auto start = Clock::now();
        try {
          widgets_.apply_object("v1", "busy", "{finish: matt, paint: {color: " + color + "}}");
          EXPECT_EQ(widgets_.get_object("v1alpha1", "busy")["spec"]["color"], color);
        } catch (const std::exception& error) {
          ADD_FAILURE() << error.what();
        }
        // Under high CPU load, crdsmith needs an occasional longer interval between writes to
        // complete an update without a conflict.
        std::this_thread::sleep_for(rounds % 4 == 3 ? 100ms + 5 * (Clock::now() - start) : 10ms);
      }
    });
    wait_until("traffic", [&] { return rounds > 0; });
    work();
    wait_until("more traffic", [&, before = rounds.load()] { return rounds > before + 1; });
  }

  WebhookProcess webhook_{build_crd("v1alpha1"), format_color_move_rules(widgets_.get_group())};
};

TEST_F(Serve, ReadsWritesAndWatchesWorkInBothVersions) {
  const std::string start = k8s::get_resource_version(list_objects("v1"));
  client::Watch old_watch(plane_.get_admin_client(), widgets_.get_resource("v1alpha1"), start);
  client::Watch new_watch(plane_.get_admin_client(), widgets_.get_resource("v1"), start);
  const auto next_spec = [](client::Watch& watch) {
    return value_or_throw(watch.read_next_event(Clock::now() + 30s))
        .value_or(client::Watch::Event())
        .object["spec"];
  };

  widgets_.apply_object("v1alpha1", "a", "{size: 1, color: red}");
  EXPECT_EQ(widgets_.get_object("v1", "a")["spec"], from_yaml("{size: 1, paint: {color: red}}"));
  EXPECT_EQ(next_spec(old_watch), from_yaml("{size: 1, color: red}"));
  EXPECT_EQ(next_spec(new_watch), from_yaml("{size: 1, paint: {color: red}}"));

  widgets_.patch_object("v1", "a", "{spec: {paint: {color: blue}}}", "bob");
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{size: 1, color: blue}"));
  EXPECT_EQ(next_spec(old_watch), from_yaml("{size: 1, color: blue}"));
  EXPECT_EQ(next_spec(new_watch), from_yaml("{size: 1, paint: {color: blue}}"));

  widgets_.patch_object("v1", "a", "{status: {phase: Ready}}", "operator", "status");
  EXPECT_EQ(widgets_.get_object("v1alpha1", "a")["status"], from_yaml("{phase: Ready}"));
  widgets_.apply_widgets("v1alpha1", 20, "{color: blue}");
  const Value all = list_objects("v1");
  EXPECT_EQ(all["items"].items().size(), 21);
  for (const Value& item : all["items"].items()) EXPECT_EQ(item["spec"]["paint"]["color"], "blue");
}

TEST_F(Serve, AFieldThatTheOldVersionLacksIsPreservedAcrossItsWrites) {
  widgets_.apply_object("v1", "a", "{finish: matt, paint: {color: red}}");
  const Value stored = widgets_.get_stored_objects()["a"];
  EXPECT_EQ(stored["spec"], from_yaml("{color: red}"));
  EXPECT_THAT(stored["metadata"]["annotations"][conversion::kPreservedDataAnnotation].text(),
              HasSubstr("matt"));

  Value old = widgets_.get_object("v1alpha1", "a");
  old.ensure("spec").ensure("color") = "blue";
  value_or_throw(plane_.get_admin_client().execute_request(
      {.method = "PUT",
       .path = widgets_.get_resource("v1alpha1").format_object_path(old),
       .body = to_json(old)}));
  widgets_.apply_object("v1alpha1", "a", "{size: 2}", "bob");
  const Value now = widgets_.get_object("v1", "a");
  EXPECT_EQ(now["spec"], from_yaml("{size: 2, finish: matt, paint: {color: blue}}"));
  EXPECT_TRUE(now["metadata"]["annotations"].members().empty());
  EXPECT_THAT(get_apply_error("v1", "{finish: gloss}"), HasSubstr("alice"));

  // The field manager stops applying spec.finish, and the field is not restored from the
  // annotation.
  widgets_.apply_object("v1", "a", "{size: 2}");
  EXPECT_EQ(widgets_.get_object("v1", "a")["spec"], from_yaml("{size: 2, paint: {color: blue}}"));
}

TEST_F(Serve, ManagersInDifferentVersionsKeepTheirFields) {
  widgets_.apply_object("v1alpha1", "a", "{color: red}", "alice");
  widgets_.apply_object("v1", "a", "{size: 1, finish: matt}", "bob");
  widgets_.apply_object("v1alpha1", "a", "{color: green}", "alice");
  widgets_.apply_object("v1", "a", "{size: 1, finish: silk}", "bob");
  const Value both = widgets_.get_object("v1", "a");
  EXPECT_EQ(both["spec"], from_yaml("{size: 1, finish: silk, paint: {color: green}}"));
  EXPECT_THAT(describe_managed_fields(both), ElementsAre("alice Apply v1alpha1", "bob Apply v1"));
  EXPECT_THAT(get_apply_error("v1", "{paint: {color: blue}}"), HasSubstr("alice"));
  EXPECT_THAT(get_apply_error("v1alpha1", "{size: 2}"), HasSubstr("bob"));

  widgets_.apply_object("v1alpha1", "a", "{}", "alice");
  EXPECT_EQ(widgets_.get_object("v1", "a")["spec"], from_yaml("{size: 1, finish: silk}"));
}

TEST_F(Serve, AFailedConversionReachesTheClientAndNotTheLog) {
  Value object = widgets_.build_object("v1", "a", "{}");
  object.ensure("spec").ensure("finish") = "secret" + std::string(300'000, 'x');
  const client::ApiResponse reply = widgets_.try_apply_widget(object, "alice");
  EXPECT_THAT(reply.get_message(), HasSubstr("Widget default/a: "));
  EXPECT_THAT(webhook_.read_log(), HasSubstr("review_failed"));
  EXPECT_THAT(webhook_.read_log(), Not(HasSubstr("secret")));
  EXPECT_TRUE(widgets_.get_stored_objects().empty());
}

TEST_F(Serve, ReportsThatTheApiServerHasNoClientCertificate) {
  WebhookProcess strict(build_crd("v1alpha1"), format_color_move_rules(widgets_.get_group()));
  strict.start_server({"--client-ca", plane_.get_files().get_path("ca.crt")});
  ASSERT_THAT(run_apply(build_crd("v1alpha1"),
                        {"--webhook-url", strict.get_url(), "--webhook-ca", strict.get_ca_file()}),
              ExitsWith(0));
  wait_until("the refusal",
             [&] { return get_apply_error("v1", "{size: 1}").contains("drop --client-ca"); });
  EXPECT_THAT(run_apply(build_crd("v1alpha1"), get_webhook_flags()), ExitsWith(0));
}

TEST_F(Serve, RequestsSucceedDuringAnUpgrade) {
  widgets_.apply_widgets("v1", 20, "{finish: matt, paint: {color: red}}");
  run_callback_with_concurrent_requests(
      [&] { EXPECT_THAT(run_upgrade(build_crd("v1"), get_webhook_flags()), ExitsWith(0)); });
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 21}}));
  EXPECT_EQ(widgets_.get_stored_objects()["w7"]["spec"],
            from_yaml("{finish: matt, paint: {color: red}}"));
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
  EXPECT_THAT(webhook_.read_log(), Not(HasSubstr("warn")));
}

TEST_F(Serve, AStalePreservedValueIsNotDataLoss) {
  Value object = widgets_.build_object("v1alpha1", "a", "{color: red}");
  object.ensure("metadata").ensure("annotations").ensure(conversion::kPreservedDataAnnotation) =
      R"({"for":{"v1":{"f":{"spec":{"f":{"size":{"if":"overwritten","was":1}}}}}},"v":1})";
  const client::Resource resource = widgets_.get_resource("v1alpha1");
  value_or_throw(
      plane_.get_admin_client().execute_request({.method = "POST",
                                                 .path = resource.format_path("default"),
                                                 .query = {{"fieldManager", "crdsmith-restore"}},
                                                 .body = to_json(object)}));
  EXPECT_THAT(run_upgrade(build_crd("v1"), get_webhook_flags()), ExitsWith(0));
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{paint: {color: red}}"));
}

TEST_F(Serve, WhileItIsDownTheServerCannotUpdateEntriesThatItCannotConvert) {
  widgets_.apply_object("v1", "a", "{size: 1}");
  webhook_.kill_server();
  // Since Kubernetes 1.37, the API server leaves the managedFields entries unchanged, so the field
  // manager "bob" owns no fields. Earlier versions remove the entries.
  EXPECT_EQ(describe_managed_fields(
                widgets_.patch_object("v1alpha1", "a", "{spec: {color: red}}", "bob")),
            plane_.get_minor_version() >= 37 ? std::vector<std::string>{"alice Apply v1"}
                                             : std::vector<std::string>());
  webhook_.start_server();
}

TEST_F(Serve, RequestsSucceedWhileTheCertificateAndItsCaRotate) {
  const TemporaryDirectory& files = webhook_.get_files();
  run_callback_with_concurrent_requests([&] {
    const std::string old_ca = value_or_throw(read_file(webhook_.get_ca_file()));
    issue_certificate(files, "ca", "/CN=next CA");
    std::vector<std::string> flags = get_webhook_flags();
    flags.back() =
        files.write_file("both.crt", old_ca + value_or_throw(read_file(webhook_.get_ca_file())));
    EXPECT_THAT(run_apply(build_crd("v1alpha1"), flags), ExitsWith(0));
    webhook_.rotate_certificate("second");
    wait_until("the new certificate", [&] {
      return TlsClient(webhook_.get_port(), files.get_path("both.crt")).get_server_common_name() ==
             "second";
    });
    // A new caBundle makes the API server reconnect, trusting only the new CA.
    EXPECT_THAT(run_apply(build_crd("v1alpha1"), get_webhook_flags()), ExitsWith(0));
  });
  EXPECT_THAT(webhook_.read_log(), Not(HasSubstr("warn")));
}

TEST_F(Serve, ApplyPointsAtAServiceAndKeepsAnInjectedBundle) {
  const auto client_config = [&] {
    return widgets_.get_live_crd().get_spec()["conversion"]["webhook"]["clientConfig"];
  };
  Value injected;
  injected.ensure("spec").ensure("conversion").ensure("webhook").ensure("clientConfig") =
      Value::map({{"caBundle", encode_base64(plane_.read_ca_certificate())}});
  run_kubectl({"patch", "crd", widgets_.get_crd_name(), "--type=merge", "-p", to_json(injected)});
  EXPECT_THAT(run_apply(build_crd("v1alpha1"), {"--webhook-service", "tools/converter:8443"}),
              ExitsWith(0));
  EXPECT_EQ(client_config()["service"],
            from_yaml("{namespace: tools, name: converter, port: 8443, path: /convert}"));
  EXPECT_EQ(client_config()["caBundle"], encode_base64(plane_.read_ca_certificate()));
  EXPECT_TRUE(client_config()["url"].is_null());

  const auto refusal = [&](std::vector<std::string> flags) {
    return run_apply(build_crd("v1alpha1"), std::move(flags));
  };
  EXPECT_THAT(refusal({"--webhook-service", "converter"}), ExitsWithOutput(2, "NAMESPACE/NAME"));
  EXPECT_THAT(refusal({"--webhook-url", "https://me:secret@127.0.0.1"}),
              ::testing::AllOf(ExitsWith(2), Not(ExitsWithOutput(2, "secret"))));
  EXPECT_THAT(refusal({"--webhook-url", webhook_.get_url(), "--webhook-ca",
                       webhook_.get_files().get_path("tls.key")}),
              ExitsWithOutput(2, "private key"));
}

}  // namespace
}  // namespace crdsmith::testing
