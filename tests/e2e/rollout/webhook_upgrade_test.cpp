#include "e2e/cluster_test.hpp"

namespace crdsmith::testing {
namespace {

// The webhook renames spec.color of v1alpha1 to spec.colour of v1.
class Webhook : public ClusterTest {
 protected:
  ServerResponse handle_review(const ServerRequest& incoming) const {
    Value review = value_or_throw(parse_json(incoming.body, "review"));
    const Value request = review["request"];
    Value response = from_yaml("{result: {status: Success}, convertedObjects: []}");
    response.ensure("uid") = request["uid"];
    const bool is_to_v1 = request["desiredAPIVersion"].text().ends_with("/v1");
    for (Value object : request["objects"].items()) {
      object.ensure("apiVersion") = request["desiredAPIVersion"];
      const char* from = is_to_v1 ? "color" : "colour";
      if (const Value color = object["spec"][from]; !color.is_null()) {
        object.ensure("spec").erase(from);
        if (!drops_color_) object.ensure("spec").ensure(is_to_v1 ? "colour" : "color") = color;
      }
      response.ensure("convertedObjects").append(object);
    }
    review.ensure("response") = response;
    return {is_down_ ? 500 : 200, to_json(review)};
  }

  Value make_webhook_crd(const std::string& storage) const {
    Value crd = widgets_.build_crd({{"v1alpha1"}, new_}, storage);
    Value& conversion = crd.ensure("spec").ensure("conversion") =
        from_yaml("{strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}");
    conversion.ensure("webhook").ensure("clientConfig") = server_.build_client_config();
    return crd;
  }

  // The field manager "alice" owns the field whose name is unchanged, and "bob" owns the renamed
  // field.
  void add_widget_with_two_managers() const {
    widgets_.apply_object("v1alpha1", "a", "{size: 1}", "alice");
    widgets_.apply_object("v1alpha1", "a", "{color: red}", "bob");
  }

  std::string write_rename_rules(
      const std::string& steps = "[rename: {from: spec.color, to: spec.colour}]") const {
    Value rules = from_yaml(R"(
apiVersion: crdsmith/v1
kind: Rules
versions: [{from: v1alpha1, to: v1}]
)");
    rules.ensure("versions").items()[0].ensure("steps") = from_yaml(steps);
    rules.ensure("crd") = widgets_.get_crd_name();
    return save_document(rules);
  }

  void expect_bob_owns_colour() const {
    EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
                ElementsAre("alice Apply v1", "bob Apply v1"));
    EXPECT_THAT(
        widgets_.try_apply_widget(widgets_.build_object("v1", "a", "{colour: blue}"), "carol")
            .get_message(),
        HasSubstr("bob"));
    EXPECT_EQ(widgets_.apply_object("v1", "a", "{colour: green}", "bob")["spec"],
              from_yaml("{size: 1, colour: green}"));
  }

  std::atomic<bool> drops_color_ = false;
  std::atomic<bool> is_down_ = false;
  const Version new_{"v1", "size: {type: integer}, colour: {type: string}"};
  const HttpServer server_{
      plane_, [this](const ServerRequest& incoming) { return handle_review(incoming); }};
};

TEST_F(Webhook, MigrateKeepsAndReportsTheEntriesOfRenamedFields) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  widgets_.install_crd(make_webhook_crd("v1"));
  EXPECT_THAT(run_migrate(), ExitsWithOutput(0, "spec.color: bob owns it in v1alpha1"));

  const Value stored = widgets_.get_stored_objects()["a"];
  EXPECT_EQ(stored["spec"], from_yaml("{size: 1, colour: red}"));
  EXPECT_THAT(describe_managed_fields(stored), ElementsAre("alice Apply v1", "bob Apply v1alpha1"));
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
  EXPECT_THAT(widgets_.try_apply_widget(widgets_.build_object("v1", "a", "{colour: blue}"), "carol")
                  .get_message(),
              HasSubstr("bob"));

  const std::vector<std::string> before = get_resource_versions();
  EXPECT_THAT(run_migrate(), ExitsWithOutput(0, "unchanged"));
  EXPECT_EQ(get_resource_versions(), before);
}

TEST_F(Webhook, UpgradeRemovesAVersionAndItsWebhookOnceNoManagerNeedsThem) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  const Value last = widgets_.build_crd({new_}, "v1");
  expect_refusal([&](const std::vector<std::string>& flags) { return run_upgrade(last, flags); },
                 "spec.color: bob owns it in v1alpha1");

  widgets_.apply_object("v1", "a", "{colour: red}", "bob");
  EXPECT_THAT(run_upgrade(last), ExitsWith(0));
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1"));
  EXPECT_EQ(widgets_.get_live_crd().get_spec()["conversion"], from_yaml("strategy: None"));
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{size: 1, colour: red}"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("alice Apply v1", "bob Apply v1"));
}

TEST_F(Webhook, MigrateWithRulesTranslatesTheEntriesThatItKeptBefore) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  widgets_.install_crd(make_webhook_crd("v1"));
  ASSERT_THAT(run_migrate(), ExitsWithOutput(0, "the entry stays as it is"));
  EXPECT_THAT(run_migrate({"--rules", write_rename_rules()}),
              ExitsWithOutput(0, "1 of 1 object rewritten"));
  expect_bob_owns_colour();
}

TEST_F(Webhook, UpgradeWithRulesRemovesAVersionAndKeepsTheManagerOfARenamedField) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  EXPECT_THAT(run_upgrade(widgets_.build_crd({new_}, "v1"), {"--rules", write_rename_rules()}),
              ExitsWith(0));
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1"));
  expect_bob_owns_colour();
}

TEST_F(Webhook, RulesThatDisagreeWithTheWebhookTranslateNothing) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  const std::string rules =
      write_rename_rules("[rename: {from: spec.color, to: spec.shade}, add: {path: spec.colour}]");
  const Value last = widgets_.build_crd({{"v1", new_.fields + ", shade: {type: string}"}}, "v1");
  EXPECT_THAT(run_upgrade(last, {"--rules", rules}), ExitsWithOutput(1, "so it loses its owner"));
}

TEST_F(Webhook, UpgradeDropsAFieldManagerOnlyWithABackup) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  const std::string backup = files_.get_path("backup");
  EXPECT_THAT(
      run_upgrade(widgets_.build_crd({new_}, "v1"), {"--allow-data-loss", "--backup", backup}),
      ExitsWithOutput(0, "so it loses its owner"));
  EXPECT_THAT(describe_managed_fields(from_yaml(value_or_throw(read_file(backup)))),
              ElementsAre("alice Apply v1alpha1", "bob Apply v1alpha1"));
  EXPECT_EQ(widgets_.apply_object("v1", "a", "{size: 2}")["spec"],
            from_yaml("{size: 2, colour: red}"));
}

TEST_F(Webhook, UpgradeIntroducesAWebhookAndSwitchesOnlyIfItWorks) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  add_widget_with_two_managers();
  const schema::Crd original = widgets_.get_live_crd();
  is_down_ = true;
  EXPECT_THAT(run_upgrade(make_webhook_crd("v1"), {"--dry-run"}),
              ExitsWithOutput(0, "not verified: that the conversion webhook"));
  EXPECT_THAT(run_upgrade(make_webhook_crd("v1")),
              ExitsWithOutput(3, "fix the conversion webhook"));
  EXPECT_EQ(widgets_.get_live_crd().get_spec(), original.get_spec());
  EXPECT_EQ(widgets_.get_live_crd().get_metadata()["labels"], original.get_metadata()["labels"]);

  is_down_ = false;
  EXPECT_THAT(run_upgrade(make_webhook_crd("v1")), ExitsWith(0));
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{size: 1, colour: red}"));
}

TEST_F(Webhook, AWebhookThatLosesAFieldIsDetectedAndTheStorageVersionReverted) {
  drops_color_ = true;
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  EXPECT_THAT(run_upgrade(make_webhook_crd("v1")),
              ExitsWithOutput(1, "spec.color: the conversion webhook does not carry it"));
  EXPECT_EQ(widgets_.get_live_crd().get_storage_version(), "v1alpha1");
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1alpha1"));
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("{size: 1, color: red}"));
}

TEST_F(Webhook, ApplyKeepsAWebhookThatStoredObjectsStillNeed) {
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  widgets_.install_crd(make_webhook_crd("v1"));
  EXPECT_THAT(run_apply(widgets_.build_crd({{"v1alpha1"}, new_}, "v1")),
              ExitsWithOutput(1, "spec.color: the schema of v1 drops it"));
}

TEST_F(Webhook, TheWebhookStaysWhileAServedVersionNeedsIt) {
  widgets_.install_crd(make_webhook_crd("v1"));
  add_widget_with_two_managers();
  const Value without = widgets_.build_crd({{"v1alpha1"}, new_}, "v1");
  EXPECT_THAT(run_apply(without),
              ExitsWithOutput(1, "spec.colour: the schema of v1alpha1 drops it"));
  EXPECT_THAT(run_upgrade(without),
              ExitsWithOutput(1, "spec.colour: the schema of v1alpha1 drops it"));
  EXPECT_TRUE(widgets_.get_live_crd().has_conversion_webhook());
}

TEST_F(Webhook, ApplySwitchesStorageOnlyIfTheWebhookLosesNothing) {
  drops_color_ = true;
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  EXPECT_THAT(run_apply(make_webhook_crd("v1")), ExitsWithOutput(1, "does not carry it"));
  EXPECT_EQ(widgets_.get_live_crd().get_storage_version(), "v1alpha1");

  drops_color_ = false;
  EXPECT_EQ(run_apply(make_webhook_crd("v1")).out, widgets_.get_crd_name() + " updated\n");
  EXPECT_EQ(widgets_.get_live_crd().get_storage_version(), "v1");
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1alpha1", 1}}));
}

TEST_F(Webhook, ApplyRefusesAStorageSwitchThatItMayNotCheck) {
  drops_color_ = true;
  widgets_.install_crd(make_webhook_crd("v1alpha1"));
  add_widget_with_two_managers();
  const std::string user = create_user(R"(
- {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch, create, patch]}
- {apiGroups: ["*"], resources: [widgets], verbs: [get, list]})");
  expect_refusal(
      [&](std::vector<std::string> flags) {
        flags.push_back(user);
        return run_apply(make_webhook_crd("v1"), flags);
      },
      R"(cannot update resource "widgets")");
}

TEST_F(Webhook, ALossIsFoundThoughTheNewCrdStopsServingTheOldVersion) {
  drops_color_ = true;
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  add_widget_with_two_managers();
  Value next = make_webhook_crd("v1");
  next.ensure("spec").ensure("versions") =
      widgets_.build_crd({{.name = "v1alpha1", .served = false}, {"v1"}}, "v1")["spec"]["versions"];
  EXPECT_THAT(run_upgrade(next), ExitsWithOutput(1, "does not carry it"));
  EXPECT_EQ(widgets_.get_object("v1alpha1", "a")["spec"], from_yaml("{size: 1, color: red}"));

  widgets_.install_crd(next);
  EXPECT_THAT(run_migrate(), ExitsWithOutput(1, "because it is not served"));
}

}  // namespace
}  // namespace crdsmith::testing
