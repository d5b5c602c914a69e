#include "e2e/cluster_test.hpp"

namespace crdsmith::testing {
namespace {

class Owners : public ClusterTest {
 protected:
  // Applies `spec` as `manager`, and returns the conflicting field manager, or an empty string if
  // there is none.
  std::string find_conflicting_manager(std::string_view spec, const std::string& manager) const {
    const client::ApiResponse reply =
        widgets_.try_apply_widget(widgets_.build_object("v1", "a", spec), manager);
    return reply.is_ok() ? "" : split_nonempty_parts(reply.get_message(), '"').at(1);
  }
};

TEST_F(Owners, EntriesAreMigratedAndDuplicatesMerged) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
  widgets_.apply_object("v1alpha1", "a", "{size: 1}");
  widgets_.patch_object("v1alpha1", "a", "spec: {color: red}", "editor");
  widgets_.patch_object("v1", "a", "metadata: {labels: {k: v}}", "editor");
  widgets_.patch_object("v1alpha1", "a", "status: {phase: Ready}", "editor", "status");
  ASSERT_THAT(run_upgrade(widgets_.build_crd({{"v1"}}, "v1")), ExitsWith(0));

  const Value object = widgets_.get_object("v1", "a");
  EXPECT_THAT(describe_managed_fields(object),
              ElementsAre("alice Apply v1", "editor Update v1", "editor Update v1"));
  EXPECT_THAT(to_json(object),
              HasSubstr(R"("f:labels":{".":{},"f:k":{}}},"f:spec":{"f:color":{}}})"));
  EXPECT_EQ(find_conflicting_manager("{size: 2}", "bob"), "alice");
  EXPECT_EQ(find_conflicting_manager("{color: blue}", "bob"), "editor");
  EXPECT_EQ(find_conflicting_manager("{size: 2}", "alice"), "");
}

TEST_F(Owners, EntriesAtARemovedVersionAreRepairedThoughStoredVersionsIsClean) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  widgets_.apply_object("v1alpha1", "a", "{size: 1}");
  widgets_.apply_object("v1", "fresh", "{size: 1}");
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  ASSERT_EQ(
      widgets_.try_apply_widget(widgets_.build_object("v1", "a", "{size: 2}"), "alice").status_code,
      500);
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name()}),
              ExitsWithOutput(0, "removed from the CRD"));

  EXPECT_THAT(run_migrate(), ExitsWithOutput(0, "1 of 2 objects rewritten"));
  EXPECT_EQ(find_conflicting_manager("{size: 2}", "bob"), "alice");
  EXPECT_EQ(find_conflicting_manager("{size: 2}", "alice"), "");
}

TEST_F(Owners, ANewDefaultNeitherErasesNorAddsAFieldManager) {
  switch_storage_after_callback(
      {{"v1alpha1", "size: {type: integer}"},
       {"v1", "size: {type: integer}, color: {type: string, default: grey}"}},
      [&] { widgets_.apply_object("v1alpha1", "a", "{size: 1}"); });
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("alice Apply v1"));
  EXPECT_EQ(find_conflicting_manager("{size: 1, color: red}", "alice"), "");
}

TEST_F(Owners, AnEntryLeftByAnInterruptedRunIsRemoved) {
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  widgets_.apply_object("v1", "a", "{size: 1}");
  widgets_.patch_object("v1", "a", "spec: {color: grey}", "crdsmith-migrate");
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("alice Apply v1"));
}

TEST_F(Owners, AnObjectWithoutManagedFieldsGetsNone) {
  switch_storage_after_callback(both_versions_, [&] {
    widgets_.apply_object("v1alpha1", "a", "{size: 1}");
    widgets_.patch_object("v1alpha1", "a", "metadata: {managedFields: [{}]}", "editor");
  });
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 1}}));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]), ElementsAre());
}

TEST_F(Owners, TheManagerOfAnAtomicListOwnsItsItemsOnceItIsAssociative) {
  const std::string items =
      "type: array, items: {type: object, required: [id], properties: {id: {type: string}, port: "
      "{type: integer}}}";
  switch_storage_after_callback(
      {{"v1alpha1", "ports: {" + items + "}"},
       {"v1",
        "ports: {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [id], " + items + "}"}},
      [&] { widgets_.apply_object("v1alpha1", "a", "{ports: [{id: web, port: 80}]}"); });
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_EQ(find_conflicting_manager("{ports: [{id: web, port: 81}]}", "bob"), "alice");
}

TEST_F(Owners, EntriesThatTheServerSilentlyRejectsAreDetected) {
  switch_storage_with_objects(1);
  const FaultProxy corrupter(plane_, [](ServerRequest request, const auto& forward) {
    if (const auto at = request.body.find("\"Apply\"");
        is_object_write(request) && at != std::string::npos) {
      request.body[at + 1] = 'a';
    }
    return forward(request);
  });
  EXPECT_THAT(run_migrate({"--backup", files_.get_path("backup")}, corrupter.get_port()),
              ExitsWithOutput(3, "dropped or changed metadata.managedFields"));
  EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1alpha1", "v1"));
}

TEST_F(Owners, ItemsKeepTheirManagerWhenListKeysChange) {
  const auto ports = [](const std::string& keys, const std::string& extra) {
    return "ports: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: " + keys +
           ", items: {type: object, required: [id], properties: {id: {type: string}, port: {type: "
           "integer}, " +
           extra + "}}}";
  };
  switch_storage_after_callback(
      {{"v1alpha1", ports("[id]", "")},
       {"v1", ports("[id, proto]", "proto: {type: string, default: TCP}")}},
      [&] { widgets_.apply_object("v1alpha1", "a", "{ports: [{id: web, port: 80}]}"); });
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_EQ(find_conflicting_manager("{ports: [{id: web, proto: TCP, port: 81}]}", "bob"), "alice");
}

TEST_F(Owners, ADefaultInsideAnAtomicListDoesNotChangeItsManager) {
  const auto rules = [](const std::string& extra) {
    return "rules: {type: array, items: {type: object, properties: {host: {type: string}, " +
           extra + "}}}";
  };
  switch_storage_after_callback(
      {{"v1alpha1", rules("")}, {"v1", rules("weight: {type: integer, default: 1}")}},
      [&] { widgets_.apply_object("v1alpha1", "a", "{rules: [{host: a}]}"); });
  // A controller writes after crdsmith's first write, and the run fails before it can restore the
  // field managers.
  std::atomic<int> writes = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    if (!is_object_write(request) || ++writes == 1) return forward(request);
    widgets_.patch_object("v1", "a", "metadata: {labels: {seen: 'yes'}}", "controller");
    return ServerResponse{403, "{}"};
  });
  ASSERT_THAT(run_migrate({}, proxy.get_port()), ExitsWith(3));
  ASSERT_THAT(run_migrate(), ExitsWith(0));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("alice Apply v1", "controller Update v1"));
  EXPECT_THAT(to_json(widgets_.get_stored_objects()["a"]), Not(HasSubstr("crdsmith")));
  EXPECT_EQ(find_conflicting_manager("{rules: [{host: b}]}", "bob"), "alice");
}

TEST_F(Owners, EntriesAtANewerServedVersionAreNotStale) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
  widgets_.apply_object("v1", "a", "{size: 1}");
  EXPECT_THAT(run_crdsmith({"status", widgets_.get_crd_name(), "--check"}), ExitsWith(0));
  EXPECT_THAT(run_migrate(), ExitsWithOutput(0, "unchanged"));
  EXPECT_THAT(run_upgrade(widgets_.build_crd({{"v1alpha1"}}, "v1alpha1")), ExitsWith(0));
  EXPECT_THAT(describe_managed_fields(widgets_.get_stored_objects()["a"]),
              ElementsAre("alice Apply v1alpha1"));
}

}  // namespace
}  // namespace crdsmith::testing
