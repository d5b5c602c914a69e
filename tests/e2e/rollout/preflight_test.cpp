#include <fmt/format.h>

#include "base/byte_encoding.hpp"
#include "e2e/cluster_test.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

// Checks that a dry run predicts each preflight failure, and that such a failure leaves the cluster
// unchanged.
class Preflight : public ClusterTest {
 protected:
  void install_old_crd(const std::string& fields) const {
    widgets_.install_crd(widgets_.build_crd({{"v1alpha1", fields}}, "v1alpha1"));
  }
  Value make_new_crd(const std::string& fields) const {
    return widgets_.build_crd({{"v1", fields}}, "v1");
  }

  std::string write_rules(const std::string& steps) const {
    return "--rules=" + save_document(from_yaml(
                            fmt::format("{{apiVersion: crdsmith/v1, kind: Rules, crd: {}, "
                                        "versions: [{{from: v1alpha1, to: v1, steps: {}}}]}}",
                                        widgets_.get_crd_name(), steps)));
  }

  void expect_upgrade_preflight_failure(const Value& crd, const std::vector<std::string>& extra,
                                        const std::string& text) const {
    expect_refusal(
        [&](std::vector<std::string> flags) {
          flags.append_range(extra);
          flags.push_back("--backup=" + backup_);
          return run_upgrade(crd, flags);
        },
        text);
    EXPECT_FALSE(std::filesystem::exists(backup_));
  }

  void expect_upgrade_success(const Value& crd, std::vector<std::string> flags) const {
    flags.push_back("--backup=" + backup_);
    std::vector<std::string> dry_run = flags;
    dry_run.emplace_back("--dry-run");
    EXPECT_THAT(run_upgrade(crd, dry_run), ExitsWith(0));
    EXPECT_THAT(run_upgrade(crd, flags), ExitsWith(0));
  }

  void set_migrating_condition(const std::string& status, const std::string& reason) const {
    Value conditions = widgets_.get_live_crd().get_document()["status"]["conditions"];
    Value patch;
    for (const Value& condition : conditions.items()) {
      if (condition["type"].text() != "StorageMigrating")
        patch.ensure("status").ensure("conditions").append(condition);
    }
    patch.ensure("status")
        .ensure("conditions")
        .append(Value::map({{"type", "StorageMigrating"}, {"status", status}, {"reason", reason}}));
    run_kubectl({"patch", "crd", widgets_.get_crd_name(), "--subresource=status", "--type=merge",
                 "-p", to_json(patch)});
  }

  const std::string backup_ = files_.get_path("backup");
};

TEST_F(Preflight, AnObjectThatTheServerWouldRejectIsRefusedWhateverTheFlags) {
  const std::string fields = "family: {type: string}, terms: {type: string}";
  install_old_crd(fields);
  widgets_.apply_object("v1alpha1", "a", "{family: f}");
  Value next = make_new_crd(fields);
  get_root_schema(next).ensure("properties").ensure("spec").ensure("x-kubernetes-validations") =
      from_yaml("[rule: self.terms != 'x']");
  expect_upgrade_preflight_failure(next, {"--allow-invalid", "--allow-data-loss"},
                                   "v1 rejects every update");
}

TEST_F(Preflight, ADefaultDisablesRatchetingOfItsParent) {
  install_old_crd("size: {type: integer}");
  widgets_.apply_object("v1alpha1", "a", "{size: 1}");
  Value next = make_new_crd(
      "size: {type: integer}, host: {type: string}, mode: {type: string, default: fast}");
  get_root_schema(next).ensure("properties").ensure("spec").ensure("required") =
      from_yaml("[host]");
  expect_upgrade_preflight_failure(next, {"--allow-invalid"}, "spec.host: v1 rejects every update");
}

TEST_F(Preflight, AnObjectThatIsInvalidInTheRemainingVersionNeedsAllowInvalid) {
  install_old_crd("mode: {type: string, enum: [Old]}");
  widgets_.apply_object("v1alpha1", "a", "{mode: Old}");
  const Value next = make_new_crd("mode: {type: string, enum: [New]}");
  expect_upgrade_preflight_failure(next, {}, "spec.mode: v1 does not accept it");
  expect_upgrade_success(next, {"--allow-invalid"});
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("mode: Old"));
  // Stricter validation within one version is accepted.
  expect_upgrade_success(make_new_crd("mode: {type: string, enum: [Newer]}"), {});
}

TEST_F(Preflight, FailOnRefusesADowngradeThatAffectsNoObject) {
  ASSERT_THAT(run_apply(widgets_.build_crd({{"v1"}}, "v1")), ExitsWith(0));
  const Value older = make_new_crd("size: {type: integer}");
  EXPECT_THAT(run_apply(older, {"--fail-on", "rejects,prunes"}),
              ExitsWithOutput(1, "prunes v1 spec.color"));
  EXPECT_THAT(run_apply(older, {"--fail-on", "rejects", "--dry-run"}).out,
              Not(HasSubstr("prunes")));
  EXPECT_THAT(run_apply(older, {"--fail-on", "rejects"}), ExitsWith(0));
}

TEST_F(Preflight, AMissingPermissionIsNamedBeforeThePause) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  const Value next = make_new_crd("size: {type: integer}, colour: {type: string}");
  const std::string user = create_user(
      R"([{apiGroups: ["*"], resources: [customresourcedefinitions, widgets], verbs: ["*"]}])");
  expect_upgrade_preflight_failure(
      next,
      {user, "--dependents=none", write_rules("[rename: {from: spec.color, to: spec.colour}]")},
      R"(cannot patch resource "customresourcedefinitions/status")");
  expect_upgrade_preflight_failure(next, {create_user("[]")},
                                   R"(cannot list resource "customresourcedefinitions")");
}

TEST_F(Preflight, AnObjectThatWouldExceedTheEtcdLimitIsRefused) {
  const auto make_fields = [](const std::string& key) {
    return "rows: {type: array, items: {type: object, properties: {" + key + ": {type: string}}}}";
  };
  install_old_crd(make_fields("a"));
  Value object = widgets_.build_object("v1alpha1", "big", "{}");
  for (int i = 0; i < 3000; ++i)
    object.ensure("spec").ensure("rows").append(Value::map({{"a", std::string(508, 'x')}}));
  ASSERT_TRUE(widgets_.try_apply_widget(object, "alice").is_ok());
  expect_upgrade_preflight_failure(
      make_new_crd(make_fields("aMuchLongerName")),
      {write_rules(R"([rename: {from: "spec.rows[*].a", to: "spec.rows[*].aMuchLongerName"}])"),
       "--allow-data-loss"},
      "and etcd accepts 1572864");
}

TEST_F(Preflight, AnObjectThatFitsOnlyWithoutItsManagedFieldsCountsAsALoss) {
  const std::string fields =
      "blob: {type: string}, tags: {type: object, additionalProperties: {type: string}}";
  install_old_crd(fields);
  Value object = widgets_.build_object("v1alpha1", "big", "{}");
  object.ensure("spec").ensure("blob") = std::string(1'500'000, 'x');
  for (int i = 0; i < 250; ++i)
    object.ensure("spec").ensure("tags").ensure(fmt::format("{:0100}", i)) = "v";
  ASSERT_TRUE(widgets_.try_apply_widget(object, "alice").is_ok());
  ASSERT_THAT(describe_managed_fields(widgets_.get_stored_objects()["big"]),
              ElementsAre("alice Apply v1alpha1"));
  const Value next =
      make_new_crd(fields + ", note: {type: string, default: " + std::string(30'000, 'd') + "}");
  expect_upgrade_preflight_failure(next, {}, "--allow-loss metadata.managedFields");
  expect_upgrade_success(next, {"--allow-loss", "metadata.managedFields"});
  EXPECT_THAT(describe_managed_fields(from_yaml(
                  split_nonempty_parts(value_or_throw(read_file(backup_)), '\n').front())),
              ElementsAre("alice Apply v1alpha1"));
}

TEST_F(Preflight, ApplyFindsWhatAnEmbeddedResourceOrASetOfObjectsLoses) {
  const auto make_fields = [](const std::string& embedded, const std::string& list_type) {
    return fmt::format(
        "template: {{type: object, x-kubernetes-preserve-unknown-fields: true, "
        "x-kubernetes-embedded-resource: {}}}, "
        "rows: {{type: array, x-kubernetes-list-type: {}, items: {{type: object, "
        "x-kubernetes-map-type: atomic, "
        "properties: {{a: {{type: string}}}}}}}}",
        embedded, list_type);
  };
  widgets_.install_crd(make_new_crd(make_fields("false", "atomic")));
  widgets_.apply_object(
      "v1", "a",
      "{template: {apiVersion: v1, kind: Pod, metadata: {labels: {n: 1, m: x}}}, rows: [{a: x}]}");
  expect_refusal(
      [&](const std::vector<std::string>& flags) {
        return run_apply(make_new_crd(make_fields("true", "atomic")), flags);
      },
      "--allow-loss spec.template.metadata.labels");
  expect_refusal(
      [&](const std::vector<std::string>& flags) {
        return run_apply(make_new_crd(make_fields("false", "set")), flags);
      },
      "spec.rows: is a set of objects");
}

TEST_F(Preflight, AnIntermediateCrdPassesAPolicyThatDeniesTheOldRelease) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  const AdmissionPolicy policy(
      plane_, "Validating", "apiextensions.k8s.io", "customresourcedefinitions",
      fmt::format(
          R"(validations: [{{expression: "object.spec.group != '{}' || has(object.metadata.annotations) && 'bundle' in object.metadata.annotations"}}])",
          widgets_.get_group()));
  Value next = make_new_crd("size: {type: integer}, colour: {type: string}");
  const std::string rules = write_rules("[rename: {from: spec.color, to: spec.colour}]");
  wait_until("the policy", [&] { return run_upgrade(next, {"--dry-run", rules}).code == 1; });
  next.ensure("metadata").ensure("annotations").ensure("bundle") = "new";
  expect_upgrade_success(next, {rules});
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("colour: red"));
  EXPECT_THAT(run_upgrade(next, {rules}), ExitsWithOutput(0, "unchanged"));
}

TEST_F(Preflight, APolicyThatDeniesOnlyAnIntermediateCrdIsDetectedBeforeAnyWrite) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  const AdmissionPolicy policy(
      plane_, "Validating", "apiextensions.k8s.io", "customresourcedefinitions",
      fmt::format(
          R"(validations: [{{expression: "object.spec.group != '{}' || size(object.spec.versions) == 1", message: one version only}}])",
          widgets_.get_group()));
  const Value next = widgets_.build_crd({{"v1"}}, "v1");
  wait_until("the policy", [&] { return run_upgrade(next, {"--dry-run"}).code == 1; });
  expect_upgrade_preflight_failure(next, {}, "one version only");
}

// The proxy hides the webhook configuration, as if the API server had loaded it from a file.
TEST_F(Preflight, UnlistedMutatingAdmissionIsDetectedBySampling) {
  switch_storage_after_callback(
      both_versions_, [&] { widgets_.apply_widgets("v1alpha1", 40, "{size: 1, color: red}"); });
  const AdmissionWebhook mutating_webhook(plane_, widgets_, "Mutating", [](const Value&) {
    return from_yaml(
        "{patchType: JSONPatch, patch: W3sib3AiOiJyZW1vdmUiLCJwYXRoIjoiL3NwZWMvY29sb3IifV0=}");
  });
  const FaultProxy proxy(plane_, [](const ServerRequest& request, const auto& forward) {
    return request.target.contains("admissionregistration.k8s.io/v1/")
               ? ServerResponse{.body = R"({"items": []})"}
               : forward(request);
  });
  expect_refusal(
      [&](const std::vector<std::string>& flags) { return run_migrate(flags, proxy.get_port()); },
      "spec.color: the server drops it or changes it when the object is written (40 objects");
}

TEST_F(Preflight, AValueThatAdmissionOverwritesOrAddsInThePauseIsALoss) {
  install_old_crd("color: {type: string}, size: {type: integer}");
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  const AdmissionWebhook defaulter(plane_, widgets_, "Mutating", [](const Value&) {
    return Value::map(
        {{"patchType", "JSONPatch"},
         {"patch", encode_base64(R"([{"op":"add","path":"/spec/color","value":"grey"}])")}});
  });
  expect_upgrade_preflight_failure(widgets_.build_crd({{"v1"}}, "v1"), {},
                                   "spec.color: the server drops it or changes it");
  widgets_.patch_object("v1alpha1", "a", "{}", "alice");
  EXPECT_THAT(run_upgrade(make_new_crd("colour: {type: string}, size: {type: integer}"),
                          {write_rules("[rename: {from: spec.color, to: spec.colour}]"), "--backup",
                           backup_}),
              ExitsWithOutput(1, "spec.color: admission sets it in the converted object"));
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1alpha1"));
}

TEST_F(Preflight, APauseIsRefusedIfItsTargetVersionAlreadyHasTheOldFields) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
  widgets_.apply_object("v1", "a", "{color: red}");
  expect_upgrade_preflight_failure(make_new_crd("colour: {type: string}, size: {type: integer}"),
                                   {write_rules("[rename: {from: spec.color, to: spec.colour}]")},
                                   "cannot be told from converted ones");
}

TEST_F(Preflight, TheStorageVersionCanStopBeingServed) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  expect_upgrade_success(
      widgets_.build_crd({{.name = "v1alpha1", .served = false}, {"v1", "size: {type: integer}"}},
                         "v1alpha1"),
      {});
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("color: red"));
}

TEST_F(Preflight, LossesAreGroupedByPathAndAcceptedOneByOne) {
  const Version old{"v1alpha1",
                    "size: {type: integer}, patches: {type: array, items: {type: object, "
                    "properties: {op: {type: string}}}}"};
  widgets_.install_crd(widgets_.build_crd({old}, "v1alpha1"));
  widgets_.apply_widgets("v1alpha1", 25);
  for (int i = 0; i < 25; ++i)
    widgets_.patch_object("v1alpha1", fmt::format("w{}", i), "status: {phase: Ready}", "controller",
                          "status");
  widgets_.apply_object("v1alpha1", "z", "{patches: [{op: a}, {op: b}]}");
  Value next = make_new_crd("size: {type: integer}, patches: {type: array, items: {type: object}}");
  get_root_schema(next).ensure("properties").ensure("status") = from_yaml("type: object");

  const ProgramOutput refused = run_upgrade(
      next,
      {"-f", save_document(make_crd(widgets_.get_group(), "Gadget", {{"v1"}}, "v1")), "--dry-run"});
  EXPECT_THAT(refused.out, HasSubstr(R"(
  spec.patches[*].op: the schema of v1 drops it (1 object: default/z)
  status.phase: the schema of v1 drops it (25 objects: default/w0, default/w1, default/w10, ...)
)"));
  EXPECT_THAT(refused,
              ExitsWithOutput(1, "--allow-loss 'spec.patches[*].op' --allow-loss status.phase"));
  EXPECT_THAT(refused.out, HasSubstr("Plan:\n  create gadgets."));
  expect_upgrade_preflight_failure(next, {"--allow-loss", "status"}, "would lose 2 fields");
  expect_upgrade_success(next, {"--allow-loss", "status", "--allow-loss", "spec.patches"});
  EXPECT_EQ(std::ranges::count(value_or_throw(read_file(backup_)), '\n'), 26);
}

TEST_F(Preflight, ADefaultThatNoManagerSetIsNoLoss) {
  Value old = widgets_.build_crd(
      {{"v1alpha1", "size: {type: integer}, tier: {type: string, default: basic}"}}, "v1alpha1");
  get_root_schema(old).ensure("properties").ensure("status").ensure("default") =
      from_yaml("phase: Pending");
  widgets_.install_crd(old);
  widgets_.apply_object("v1alpha1", "implicit", "{size: 1}");
  widgets_.apply_object("v1alpha1", "explicit", "{size: 1, tier: basic}");
  Value next = make_new_crd("size: {type: integer}");
  get_root_schema(next).ensure("properties").erase("status");
  expect_upgrade_preflight_failure(
      next, {}, "spec.tier: the schema of v1 drops it (1 object: default/explicit)");
  widgets_.delete_object("v1alpha1", "explicit");
  expect_upgrade_success(next, {});
}

TEST_F(Preflight, ARemovedFieldThatIsTooLargeToKeepIsALossThatCanBeAccepted) {
  install_old_crd("size: {type: integer}, log: {type: string}");
  widgets_.apply_object("v1alpha1", "a", "{size: 1, log: " + std::string(300'000, 'x') + "}");
  const std::string rules = write_rules("[remove: {path: spec.log}]");
  expect_upgrade_preflight_failure(make_new_crd("size: {type: integer}"), {rules},
                                   "--allow-loss spec.log");
  expect_upgrade_success(make_new_crd("size: {type: integer}"), {rules, "--allow-loss=spec.log"});
  EXPECT_EQ(widgets_.get_stored_objects()["a"]["spec"], from_yaml("size: 1"));
  EXPECT_EQ(from_yaml(value_or_throw(read_file(backup_)))["spec"]["log"].text().size(), 300'000);
}

TEST_F(Preflight, TheRemovalOfAVersionAffectsOnlyTheObjectsThatUsedIt) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  widgets_.apply_object("v1", "new", "{size: 1}");
  const Value next = widgets_.build_crd({{"v1"}}, "v1");
  EXPECT_THAT(run_upgrade(next, {"--dry-run"}).out, Not(HasSubstr("the version is removed")));
  widgets_.apply_object("v1alpha1", "old", "{size: 1}");
  EXPECT_THAT(run_upgrade(next, {"--dry-run"}),
              ExitsWithOutput(0, "the version is removed (1 object: default/old)"));
}

TEST_F(Preflight, AnAcceptedValueOfTheWrongTypeLeavesNoEntryAtTheRemovedVersion) {
  install_old_crd("size: {type: string}");
  widgets_.apply_object("v1alpha1", "a", "{size: large}");
  expect_upgrade_success(make_new_crd("size: {type: integer}"),
                         {"--allow-loss=spec.size", "--allow-invalid"});
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]), ElementsAre());
  widgets_.patch_object("v1", "a", "spec: {size: 1}", "admin");
  EXPECT_TRUE(
      widgets_.try_apply_widget(widgets_.build_object("v1", "a", "{size: 1}"), "alice").is_ok());
}

TEST_F(Preflight, AnUnpredictedLossIsReportedEvenIfTheBackupCannotBeWritten) {
  switch_storage_with_objects(1);
  const FaultProxy proxy(plane_, [](ServerRequest request, const auto& forward) {
    if (is_object_write(request))
      request.body = replace_all(request.body, R"("spec":{"size":1})", R"("spec":{})");
    return forward(request);
  });
  const ProgramOutput output =
      run_program(build_command({"migrate", widgets_.get_crd_name(), "--settle=0", "--backup",
                                 files_.get_path("missing/backup")},
                                proxy.get_port()),
                  {{"TMPDIR", files_.get_path()}});
  EXPECT_THAT(output, ExitsWithOutput(3, "dropped or changed spec.size from default/w0"));
  EXPECT_THAT(output.err,
              HasSubstr("so the original is in " + files_.get_path("crdsmith-backup-")));
}

TEST_F(Preflight, AStorageVersionMigrationInProgressIsWaitedFor) {
  switch_storage_with_objects(1);
  set_migrating_condition("True", "MigrationRunning");
  const ProgramOutput refused = run_migrate({"--timeout=2500ms"});
  EXPECT_THAT(refused, ExitsWithOutput(1, "a StorageVersionMigration is in progress"));
  EXPECT_THAT(refused.err, ::testing::ContainsRegex(
                               "waiting for its StorageVersionMigration to end, at most .s left"));
  Program program(build_command({"migrate", widgets_.get_crd_name(), "--settle=0"}));
  set_migrating_condition("False", "MigrationSucceeded");
  EXPECT_THAT(program.wait_for_exit(), ExitsWith(0));
}

TEST_F(Preflight, StoredVersionsIsNotTrustedAfterAFailedStorageVersionMigration) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
  widgets_.apply_widgets("v1", 2);
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  widgets_.set_stored_versions({"v1"});
  set_migrating_condition("False", "MigrationFailed");
  const Value next = widgets_.build_crd({{"v1"}}, "v1");
  expect_refusal([&](const std::vector<std::string>& flags) { return run_apply(next, flags); },
                 "since a StorageVersionMigration failed");
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name(), "--check"}), ExitsWith(1));
  EXPECT_THAT(run_migrate(), ExitsWithOutput(0, "2 of 2 objects rewritten"));
  EXPECT_THAT(run_apply(next), ExitsWith(0));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 2}}));
}

TEST_F(Preflight, AWebhookFailureForOneCrdRollsBackTheOthers) {
  const Widgets others(plane_, "other." + widgets_.get_group());
  for (const Widgets* widgets : {&others, &std::as_const(widgets_)}) {
    widgets->install_crd(widgets->build_crd({{"v1alpha1"}}, "v1alpha1"));
    widgets->apply_object("v1alpha1", "a", "{size: 1}");
  }
  const schema::Crd original = others.get_live_crd();
  const Value stored = others.get_stored_objects()["a"];
  const HttpServer webhook(plane_,
                           [](const ServerRequest&) { return ServerResponse{500, "not ready"}; });
  Value broken = widgets_.build_crd(both_versions_, "v1");
  broken.ensure("spec").ensure("conversion") =
      from_yaml("{strategy: Webhook, webhook: {conversionReviewVersions: [v1]}}");
  broken.ensure("spec").ensure("conversion").ensure("webhook").ensure("clientConfig") =
      webhook.build_client_config();

  EXPECT_THAT(run_upgrade(broken, {"-f", save_document(others.build_crd({{"v1"}}, "v1"))}),
              ExitsWithOutput(3, others.get_crd_name() + " skipped"));
  EXPECT_THAT(widgets_.get_live_crd().get_version_names(), ElementsAre("v1alpha1"));
  EXPECT_EQ(others.get_live_crd().get_spec(), original.get_spec());
  EXPECT_EQ(others.get_live_crd().get_stored_versions(), original.get_stored_versions());
  EXPECT_EQ(others.get_live_crd().get_metadata()["labels"], original.get_metadata()["labels"]);
  EXPECT_EQ(others.get_stored_objects()["a"], stored);
}

// Tests field managers and the last-applied-configuration annotation.
using Metadata = Preflight;

TEST_F(Metadata, AClientSideApplyAfterARenameRemovesWhatItsManifestOmits) {
  install_old_crd("size: {type: integer}, debug: {type: boolean}");
  run_kubectl({"apply", "-f",
               save_document(widgets_.build_object("v1alpha1", "a", "{size: 1, debug: true}"))});
  // The new version has a field with the old name, which another field manager sets.
  const Value next =
      make_new_crd("size: {type: integer}, verbose: {type: boolean}, debug: {type: string}");
  expect_upgrade_success(
      next,
      {write_rules("[rename: {from: spec.debug, to: spec.verbose}, add: {path: spec.debug}]")});
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("kubectl-client-side-apply Update v1"));
  widgets_.apply_object("v1", "a", "{debug: trace}", "bob");
  run_kubectl({"apply", "-f", save_document(widgets_.build_object("v1", "a", "{size: 1}"))});
  EXPECT_EQ(widgets_.get_object("v1", "a")["spec"], from_yaml("{size: 1, debug: trace}"));
}

TEST_F(Metadata, ItemsKeepTheirManagerWhenAListChangesInsideOneVersion) {
  const auto make_crd_with = [&](const std::string& list_type) {
    return make_new_crd(
        "ports: {type: array, " + list_type +
        "items: {type: object, required: [id, protocol], properties: {id: {type: string}, "
        "protocol: {type: string}, port: {type: integer}}}}");
  };
  const std::string web = "{id: web, protocol: TCP, port: 80}";
  widgets_.install_crd(make_crd_with(""));
  widgets_.apply_object("v1", "a",
                        "{ports: [" + web + ", {id: b, protocol: TCP}, {id: c, protocol: TCP}]}");
  std::string remaining = web + ", {id: b, protocol: TCP}";
  for (const char* keys : {"[id]", "[id, protocol]"}) {
    const Value next = make_crd_with(
        fmt::format("x-kubernetes-list-type: map, x-kubernetes-list-map-keys: {}, ", keys));
    ASSERT_THAT(run_apply(next), ExitsWithOutput(0, "1 of 1 object rewritten"));
    EXPECT_THAT(widgets_
                    .try_apply_widget(widgets_.build_object(
                                          "v1", "a", "ports: [{id: web, protocol: TCP, port: 81}]"),
                                      "bob")
                    .get_message(),
                HasSubstr("alice"));
    EXPECT_EQ(widgets_.apply_object("v1", "a", "{ports: [" + remaining + "]}")["spec"],
              from_yaml("{ports: [" + remaining + "]}"));
    EXPECT_TRUE(widgets_.get_live_crd().get_metadata()["annotations"].is_null());
    remaining = web;
  }
}

}  // namespace
}  // namespace crdsmith::testing
