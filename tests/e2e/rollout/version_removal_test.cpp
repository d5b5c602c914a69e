#include <fmt/format.h>

#include <mutex>

#include "e2e/cluster_test.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing {
namespace {

// v1 cannot represent every value of v1alpha1.
class Retire : public ClusterTest {
 protected:
  void SetUp() override {
    webhook_.start_server();
    widgets_.install_crd(widgets_.build_crd({old_}, "v1alpha1"));
  }

  void TearDown() override { delete_crd(plane_, widgets_); }

  std::string format_rules() const {
    return fmt::format(R"yaml(apiVersion: crdsmith/v1
kind: Rules
crd: {}
versions:
  - from: v1alpha1
    to: v1
    steps:
      - changeType: {{path: spec.port}}
      - cel: {{from: spec.wait, to: spec.seconds, forward: "int(self)", backward: "string(self)"}}
      - remove: {{path: spec.legacy}}
      - remove: {{path: spec.note}}
)yaml",
                       widgets_.get_crd_name());
  }
  std::vector<std::string> add_webhook_flags(std::vector<std::string> flags = {}) const {
    flags.append_range(std::vector<std::string>{"--webhook-url", webhook_.get_url(), "--webhook-ca",
                                                webhook_.get_ca_file(), "--backup", backup_});
    return flags;
  }
  std::vector<std::string> add_rules_flags(std::vector<std::string> flags = {}) const {
    flags.append_range(
        std::vector<std::string>{"--rules", webhook_.get_files().get_path("rules.yaml")});
    return flags;
  }

  const Version old_{"v1alpha1",
                     "port: {type: string}, wait: {type: string}, legacy: {type: string}, "
                     "note: {type: string}"};
  const Version new_{"v1", "port: {type: integer}, seconds: {type: integer}"};
  const Value both_versions_crd_ = widgets_.build_crd({old_, new_}, "v1");
  const Value final_ = widgets_.build_crd({new_}, "v1");
  const std::string backup_ = files_.get_path("backup");
  WebhookProcess webhook_{both_versions_crd_, format_rules()};
};

TEST_F(Retire, AValueThatCannotBeConvertedIsDataLoss) {
  widgets_.apply_object("v1alpha1", "a", "{port: http}");
  const std::vector<std::string> before = get_resource_versions();
  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"--dry-run"}, std::vector<std::string>{}}) {
    EXPECT_THAT(run_upgrade(final_, add_rules_flags(add_webhook_flags(flags))),
                ExitsWithOutput(1, "spec.port: v1 has this field, but the rules cannot convert"));
  }
  EXPECT_EQ(get_resource_versions(), before);

  ASSERT_THAT(run_upgrade(final_, add_rules_flags(add_webhook_flags({"--allow-data-loss"}))),
              ExitsWith(0));
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1"));
  const std::string saved = value_or_throw(read_file(backup_));
  EXPECT_EQ(std::ranges::count(saved, '\n'), 1);
  EXPECT_EQ(from_yaml(saved)["spec"], from_yaml("port: http"));
}

TEST_F(Retire, AnExpressionThatFailsStopsTheUpgrade) {
  widgets_.apply_object("v1alpha1", "a", "{wait: 5s}");
  EXPECT_THAT(run_upgrade(final_, add_rules_flags(add_webhook_flags({"--allow-data-loss"}))),
              ExitsWithOutput(1, "the expression failed"));
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1alpha1"));
}

TEST_F(Retire, DetectsAValueWrittenJustBeforeTheVersionIsUnserved) {
  widgets_.apply_object("v1alpha1", "a", "{port: '80'}");
  std::once_flag once;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (request.target.contains("force=true") && request.body.contains(R"("served":false)")) {
      std::call_once(once, [&] { widgets_.apply_object("v1alpha1", "late", "{port: http}"); });
    }
    return forward(request);
  });
  EXPECT_THAT(run_upgrade(final_, add_rules_flags(add_webhook_flags()), proxy.get_port()),
              ExitsWithOutput(3, "cannot convert its value (1 object: default/late)"));
  EXPECT_EQ(widgets_.get_object("v1alpha1", "late")["spec"], from_yaml("port: http"));
}

TEST_F(Retire, WithoutRulesEveryPreservedValueIsDataLoss) {
  ASSERT_THAT(run_upgrade(both_versions_crd_, add_webhook_flags()), ExitsWith(0));
  widgets_.apply_object("v1alpha1", "a", "{legacy: x}");
  widgets_.patch_object("v1", "a", "metadata: {managedFields: [{}]}", "admin");
  const char* finding = "spec.legacy: only v1alpha1 shows this value";
  EXPECT_THAT(run_upgrade(final_, add_webhook_flags({"--dry-run"})), ExitsWithOutput(1, finding));
  EXPECT_THAT(run_apply(final_, add_webhook_flags()), ExitsWithOutput(1, finding));
  EXPECT_EQ(widgets_.get_object("v1alpha1", "a")["spec"], from_yaml("legacy: x"));
}

TEST_F(Retire, ManagersOfRemovedFieldsRemainUntilTheirVersionIsRemoved) {
  widgets_.apply_object("v1alpha1", "a", "{port: '80', legacy: x}", "alice");
  widgets_.apply_object("v1alpha1", "a", "{note: x}", "bob");
  widgets_.apply_object("v1alpha1", "a", "{wait: '5'}", "carol");
  ASSERT_THAT(run_upgrade(both_versions_crd_, add_rules_flags(add_webhook_flags())), ExitsWith(0));
  EXPECT_THAT(run_migrate(add_rules_flags()),
              ExitsWithOutput(0, "stays as it is while v1alpha1 is served"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ElementsAre("alice Apply v1alpha1", "bob Apply v1alpha1", "carol Apply v1"));
  EXPECT_EQ(widgets_.apply_object("v1alpha1", "a", "{note: other}", "bob")["spec"],
            from_yaml("{port: '80', legacy: x, note: other, wait: '5'}"));

  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"--dry-run"}, std::vector<std::string>{}}) {
    EXPECT_THAT(run_upgrade(final_, add_rules_flags(add_webhook_flags(flags))),
                ExitsWithOutput(0, "spec.legacy: v1 cannot represent it, so it stays only in"));
  }
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ElementsAre("alice Apply v1", "bob Apply v1", "carol Apply v1"));
  EXPECT_THAT(
      widgets_.try_apply_widget(widgets_.build_object("v1", "a", "port: 1"), "dave").get_message(),
      HasSubstr("alice"));
}

TEST_F(Retire, RetriesANewVersionThatInitiallyReturns404) {
  widgets_.apply_object("v1alpha1", "a", "{port: '80'}");
  std::mutex mutex;
  Counts requests;
  // The first two requests of each type to a new version receive 404, as from a lagging API server.
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    const std::string path = request.target.substr(0, request.target.find('?'));
    if (path.starts_with("/apis/" + widgets_.get_group()) && !path.contains("v1alpha1")) {
      const std::scoped_lock lock(mutex);
      if (++requests[request.method + " " + path] <= 2)
        return ServerResponse{404, "404 page not found"};
    }
    return forward(request);
  });
  ASSERT_THAT(run_upgrade(final_, add_rules_flags({"--backup", backup_}), proxy.get_port()),
              ExitsWith(0));
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("port: 80"));
  for (const char* version : {"crdsmith-trial", "crdsmith-converting"}) {
    EXPECT_GT(requests["PUT " + widgets_.get_resource(version).format_path("default", "a")], 2);
  }
}

}  // namespace
}  // namespace crdsmith::testing
