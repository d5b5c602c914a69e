#include "base/byte_encoding.hpp"
#include "e2e/cluster_test.hpp"
#include "k8s/object_meta.hpp"
#include "support/random/random_schema.hpp"
#include "value/difference.hpp"

namespace crdsmith::testing {
namespace {

class DataLoss : public ClusterTest {
 protected:
  const Version only_size_{"v1", "size: {type: integer}"};
  const std::string backup_ = files_.get_path("backup.json");
};

TEST_F(DataLoss, ApplyDropsAFieldOnlyOnceNoObjectHasIt) {
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  widgets_.apply_object("v1", "plain", "{size: 1}");
  widgets_.apply_object("v1", "red", "{size: 2, color: red}");
  const std::vector<std::string> before = get_resource_versions();
  const ProgramOutput refused = run_apply(widgets_.build_crd({only_size_}, "v1"));
  EXPECT_THAT(refused, ExitsWithOutput(1, "live objects would lose 1 field"));
  EXPECT_EQ(refused.out,
            widgets_.get_crd_name() +
                " refused\n  spec.color: the schema of v1 drops it (1 object: default/red)\n");
  EXPECT_EQ(get_resource_versions(), before);

  widgets_.apply_object("v1", "red", "{size: 2}");
  EXPECT_THAT(run_apply(widgets_.build_crd({only_size_}, "v1")), ExitsWithOutput(0, "updated"));
}

TEST_F(DataLoss, ApplyRefusesAChangeThatWouldEraseManagedFields) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  widgets_.apply_object("v1alpha1", "a", "{size: 1}");
  EXPECT_THAT(run_apply(widgets_.build_crd({{"v1"}}, "v1")),
              ExitsWithOutput(1, "still named by 1 managedFields entry"));
  EXPECT_THAT(run_apply(widgets_.build_crd({{"v1alpha1"}, {"v1", "size: {type: string}"}}, "v1")),
              ExitsWithOutput(1, "spec.size: has the wrong type in v1"));
}

TEST_F(DataLoss, ApplyRefusesAStorageVersionThatLacksAFieldOrADroppedOne) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{color: red}");
  EXPECT_THAT(run_apply(widgets_.build_crd({{"v1"}}, "v1")),
              ExitsWithOutput(1, "run crdsmith upgrade"));
  EXPECT_THAT(run_apply(widgets_.build_crd({{"v1alpha1"}, only_size_}, "v1")),
              ExitsWithOutput(1, "spec.color"));
  EXPECT_THAT(run_apply(widgets_.build_crd({{"v1alpha1"}, only_size_}, "v1alpha1")), ExitsWith(0));
}

TEST_F(DataLoss, ApplyIgnoresAPreexistingRiskOfDataLoss) {
  switch_storage_after_callback({{"v1alpha1"}, only_size_},
                                [&] { widgets_.apply_object("v1alpha1", "a", "{color: red}"); });
  EXPECT_THAT(run_apply(widgets_.build_crd(
                  {{"v1alpha1"}, {"v1", "size: {type: integer, minimum: 0}"}}, "v1")),
              ExitsWith(0));
}

TEST_F(DataLoss, MigrateDetectsDataLossBeforeItsFirstWrite) {
  switch_storage_after_callback({{"v1alpha1"}, only_size_}, [&] {
    widgets_.apply_widgets("v1alpha1", 120);
    widgets_.apply_object("v1alpha1", "zz", "{size: 1, color: red}");
  });
  const std::vector<std::string> before = get_resource_versions();
  const ProgramOutput output = run_migrate({"-o", "json"});
  EXPECT_THAT(output, ExitsWith(1));
  EXPECT_EQ(
      output.parse_stdout()["crds"].items()[0]["findings"],
      from_yaml("[{kind: lostField, object: default/zz, path: spec.color, message: the schema of "
                "v1 drops it}]"));
  EXPECT_THAT(run_migrate({"--allow-data-loss", "--dry-run", "--backup", backup_}),
              ExitsWithOutput(0, "121 of 121"));
  EXPECT_FALSE(std::filesystem::exists(backup_));
  EXPECT_THAT(run_migrate({"--allow-data-loss", "--backup", files_.get_path("missing/backup")}),
              ExitsWithOutput(1, "cannot write the backup"));
  EXPECT_EQ(get_resource_versions(), before);
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name()}),
              ExitsWithOutput(
                  0, "would lose spec.color: the schema of v1 drops it (1 object: default/zz)"));
}

// Follows the restore procedure in docs/upgrading.md.
TEST_F(DataLoss, ABackupRestoresFieldsAndFieldManagers) {
  switch_storage_after_callback({{"v1alpha1"}, only_size_}, [&] {
    widgets_.apply_object("v1alpha1", "plain", "{size: 1}");
    widgets_.apply_object("v1alpha1", "red", "{size: 2, color: red}");
    widgets_.patch_object("v1alpha1", "red", "status: {phase: Ready}", "controller", "status");
  });
  const Value original = widgets_.get_object("v1alpha1", "red");
  EXPECT_THAT(run_migrate({"--allow-data-loss", "--backup", backup_}),
              ExitsWithOutput(0, "Saved 1 object to " + backup_));
  EXPECT_EQ(widgets_.get_stored_objects()["red"]["spec"], from_yaml("size: 2"));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 2}}));
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(backup_).permissions(), perms::owner_read | perms::owner_write);

  ASSERT_THAT(run_apply(widgets_.build_crd(both_versions_, "v1")), ExitsWith(0));
  wait_until("the wider schema", [&] {
    return widgets_.try_apply_widget(widgets_.build_object("v1", "new", "{color: x}"), "a").is_ok();
  });
  run_kubectl({"replace", "-f", backup_});
  run_kubectl({"replace", "-f", backup_, "--subresource=status"});
  run_kubectl({"replace", "-f", backup_});
  const Value restored = widgets_.get_object("v1alpha1", "red");
  EXPECT_EQ(restored["spec"], original["spec"]);
  EXPECT_EQ(restored["status"], original["status"]);
  EXPECT_EQ(describe_managed_fields(restored), describe_managed_fields(original));
}

TEST_F(DataLoss, UpgradeChecksEveryCrdFirstAndBacksUpBeforeTheSchemaHidesAField) {
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  widgets_.apply_object("v1", "red", "{size: 2, color: red}");
  const Value next = widgets_.build_crd({only_size_, {"v2", only_size_.fields}}, "v2");
  const std::vector<std::string> before = get_resource_versions();
  const ProgramOutput refused = run_upgrade(
      next, {"-f", save_document(make_crd(widgets_.get_group(), "Gadget", {{"v1"}}, "v1"))});
  EXPECT_THAT(refused, ExitsWithOutput(1, "gadgets." + widgets_.get_group() + " skipped"));
  EXPECT_EQ(get_resource_versions(), before);

  EXPECT_THAT(run_upgrade(next, {"--allow-data-loss", "--backup", backup_}), ExitsWith(0));
  EXPECT_EQ(from_yaml(value_or_throw(read_file(backup_)))["spec"],
            from_yaml("{size: 2, color: red}"));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v2", 1}}));
}

TEST_F(DataLoss, UncheckableFieldsOfAnUnservedVersionAreRefused) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "red", "{color: red}");
  widgets_.install_crd(
      widgets_.build_crd({{.name = "v1alpha1", .served = false}, only_size_}, "v1"));
  EXPECT_THAT(run_migrate(), ExitsWithOutput(1, "cannot be checked because it is not served"));
  EXPECT_EQ(widgets_.get_stored_objects()["red"]["spec"], from_yaml("color: red"));

  widgets_.install_crd(widgets_.build_crd({{.name = "v1alpha1", .served = false}, {"v1"}}, "v1"));
  EXPECT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 1}}));
}

TEST_F(DataLoss, AValueOfTheWrongTypeWouldEraseManagedFields) {
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1", "size: {type: string}"}}, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "odd", "{size: large}");
  widgets_.apply_object("v1alpha1", "fine", "{}");
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  EXPECT_THAT(run_migrate(), ExitsWithOutput(1, "spec.size: has the wrong type"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["odd"]),
              ElementsAre("alice Apply v1alpha1"));
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1alpha1", "v1"));
}

TEST_F(DataLoss, DetectsAMutatingWebhookThatDropsAField) {
  switch_storage_after_callback(
      both_versions_, [&] { widgets_.apply_object("v1alpha1", "red", "{size: 1, color: red}"); });
  const AdmissionWebhook mutating_webhook(plane_, widgets_, "Mutating", [](const Value&) {
    return Value::map({{"patchType", "JSONPatch"},
                       {"patch", encode_base64(R"([{"op":"remove","path":"/spec/color"}])")}});
  });
  EXPECT_THAT(run_migrate(), ExitsWithOutput(1, "spec.color: the server drops it"));
  EXPECT_EQ(widgets_.get_stored_objects()["red"]["spec"], from_yaml("{size: 1, color: red}"));
}

TEST_F(DataLoss, AnUnpredictedLossStopsTheRunAndIsBackedUp) {
  switch_storage_with_objects(20);
  const FaultProxy proxy(plane_, [](ServerRequest request, const auto& forward) {
    if (is_object_write(request)) {
      Value object = value_or_throw(parse_json(request.body, ""));
      object.ensure("spec").erase("size");
      request.body = to_json(object);
    }
    return forward(request);
  });
  EXPECT_THAT(run_migrate({"--backup", backup_}, proxy.get_port()),
              ExitsWithOutput(3, "dropped or changed spec.size from default/w"));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 1}, {"v1alpha1", 19}}));
  EXPECT_EQ(from_yaml(value_or_throw(read_file(backup_)))["spec"], from_yaml("size: 1"));
}

// The API server is the oracle: the predicted losses must be exactly the fields that etcd lacks
// afterwards.
TEST_F(DataLoss, PredictionsMatchTheServerOnRandomSchemas) {
  constexpr int kSchemas = 40;
  RandomSchemas random(2027);
  Value before;
  Value after;
  for (int i = 0; i < kSchemas; ++i) {
    const std::string name = "s" + std::to_string(i);
    before.ensure(name) = random.make_schema();
    after.ensure(name) = random.mutate_schema(before[name]);
  }
  const auto fields = [](const Value& schemas) {
    const std::string json = to_json(schemas);
    return json.substr(1, json.size() - 2);
  };
  switch_storage_after_callback({{"v1alpha1", fields(before)}, {"v1", fields(after)}}, [&] {
    for (const auto& [name, schema] : before.members()) {
      for (const char* suffix : {"a", "b", "c"}) {
        widgets_.apply_object("v1alpha1", name + suffix,
                              to_json(Value::map({{name, random.make_value(schema)}})));
      }
    }
  });
  const auto originals = widgets_.get_stored_objects();
  std::set<std::string> predicted;
  const Value report = run_migrate({"--dry-run", "-o", "json"}).parse_stdout();
  for (const Value& finding : report["crds"].items()[0]["findings"].items()) {
    EXPECT_EQ(finding["message"], Value("the schema of v1 drops it"));
    predicted.insert(finding["object"].text() + " " + finding["path"].text());
  }

  ASSERT_THAT(run_migrate({"--allow-data-loss", "--backup", backup_}), ExitsWith(0));
  std::set<std::string> lost;
  for (const auto& [name, object] : widgets_.get_stored_objects()) {
    for (const Difference& difference :
         compute_differences(originals.at(name)["spec"], object["spec"])) {
      lost.insert(k8s::format_object_name(object) + " spec." + difference.path.to_string());
    }
  }
  EXPECT_GT(lost.size(), 10);
  EXPECT_EQ(predicted, lost);
}

TEST_F(DataLoss, AnUnservedVersionDoesNotBlockAHarmlessApply) {
  const Version old{"v1alpha1", "size: {type: integer}, legacy: {type: string}", false};
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1"));
  widgets_.apply_widgets("v1alpha1", 1);
  widgets_.install_crd(widgets_.build_crd({old, {"v1"}}, "v1"));
  EXPECT_THAT(run_apply(widgets_.build_crd({old, only_size_}, "v1")), ExitsWith(0));
}

}  // namespace
}  // namespace crdsmith::testing
