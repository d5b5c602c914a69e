#include "e2e/cluster_test.hpp"
#include "rollout/cluster/ownership_transfer.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ContainsRegex;
using OwnersCommand = ClusterTest;

TEST_F(OwnersCommand, ShowsSharedFieldsItemsAndStaleEntries) {
  const std::string fields =
      "size: {type: integer}, color: {type: string}, ports: {type: array, x-kubernetes-list-type: "
      "map, x-kubernetes-list-map-keys: [name], "
      "items: {type: object, required: [name], properties: {name: {type: string}}}}";
  widgets_.install_crd(widgets_.build_crd({{"v1alpha1", fields}, {"v1", fields}}, "v1"));
  widgets_.apply_object("v1", "a", "{size: 1, color: red}");
  widgets_.apply_object("v1alpha1", "a", "{size: 1, ports: [{name: p}]}", "bob");
  const ProgramOutput all = run_crdsmith({"owners", widgets_.get_crd_name() + "/a"});
  EXPECT_THAT(all.out,
              ContainsRegex(R"(size: 1  # alice \(Apply, .*s ago\), bob \(.*stale at .*v1alpha1)"))
      << all;
  EXPECT_THAT(all.out, HasSubstr("-  # bob"));
  Value object = widgets_.get_object("v1", "a");
  EXPECT_EQ(
      from_yaml(run_crdsmith({"owners", "-f", save_document(object), "--manager", "bob"}).out),
      from_yaml("spec: {size: 1, ports: [{name: p}]}"));
  object.ensure("metadata").erase("managedFields");
  EXPECT_EQ(from_yaml(all.out), object);
}

TEST_F(OwnersCommand, HidesASecretsData) {
  run_kubectl({"apply", "-f", "-"},
              "{\"apiVersion\": \"v1\", \"kind\": \"Secret\", \"metadata\": {\"name\": \"owned\"}, "
              "\"stringData\": {\"k\": \"hunter2\"}}");
  for (const char* target : {"secret/owned", "secrets"}) {
    const std::string shown = run_crdsmith({"owners", target}).out;
    EXPECT_THAT(shown, HasSubstr("k: \"(hidden)\"  # kubectl-client-side-apply"));
    EXPECT_THAT(shown, Not(HasSubstr("hunter2")));
  }
}

TEST_F(OwnersCommand, AfterATransferTheNewManagerPrunes) {
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  widgets_.apply_object("v1", "a", "{size: 1}", "new");
  widgets_.patch_object("v1", "a", "spec: {color: red}", "old");
  widgets_.apply_object("v1", "b", "{size: 1}", "other");
  std::vector<std::string> transfer = {
      "owners", "transfer", widgets_.get_crd_name(), "--from", "old", "--to", "new", "--dry-run"};
  const std::vector<std::string> before = get_resource_versions();
  EXPECT_THAT(run_crdsmith(transfer), ExitsWithOutput(0, "1 of 2 objects"));
  EXPECT_EQ(get_resource_versions(), before);
  transfer.pop_back();
  EXPECT_THAT(run_crdsmith(transfer), ExitsWithOutput(0, "1 of 2 objects"));
  EXPECT_THAT(run_crdsmith(transfer), ExitsWithOutput(0, "0 of 2 objects"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")), ElementsAre("new Apply v1"));
  EXPECT_EQ(widgets_.apply_object("v1", "a", "{size: 1}", "new")["spec"], from_yaml("size: 1"));
}

TEST_F(OwnersCommand, ATransferPreservesAConcurrentWrite) {
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  const Value read_earlier = widgets_.apply_object("v1", "a", "{size: 1}", "old");
  widgets_.apply_object("v1", "a", "{color: red}", "bob");
  EXPECT_TRUE(value_or_throw(
      rollout::transfer_field_ownership(plane_.get_admin_client(), widgets_.get_resource("v1"),
                                        read_earlier, {"old", "new"}, false)));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ElementsAre("bob Apply v1", "new Apply v1"));
}

TEST_F(OwnersCommand, ATransferThatWouldEraseEntriesIsRefused) {
  widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
  widgets_.apply_object("v1alpha1", "a", "{size: 1}", "old");
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  EXPECT_THAT(run_crdsmith({"owners", "transfer", widgets_.get_crd_name() + "/a", "--from", "old",
                            "--to", "new"}),
              ExitsWithOutput(1, "crdsmith migrate"));
  EXPECT_THAT(describe_managed_fields(widgets_.get_object("v1", "a")),
              ElementsAre("old Apply v1alpha1"));
}

}  // namespace
}  // namespace crdsmith::testing
