#include "registry/crd_registry.hpp"

#include <gmock/gmock.h>

#include "encoding/yaml/yaml_writer.hpp"
#include "registry/loader.hpp"
#include "support/cluster/widgets.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using registry::SourceGrouping;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr k8s::GroupVersionKind kWidgetV1{"example.com", "v1", "Widget"};

class CrdRegistryTest : public ::testing::Test {
 protected:
  std::string write_crd(const std::string& file, const std::string& version) const {
    return directory_.write_file(file,
                                 to_yaml(make_crd("example.com", "Widget", {{version}}, version)));
  }

  const TemporaryDirectory directory_;
  const Value widget_ =
      from_yaml("{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
};

TEST_F(CrdRegistryTest, LoadsOnlyTheCrdThatALookupNeedsAndOnlyOnce) {
  std::vector<std::string> loaded_kinds;
  std::vector<registry::IndexedCrd> index;
  for (const std::string kind : {"Widget", "Gadget"}) {
    index.emplace_back("example.com", kind, "crds.yaml", [&loaded_kinds, kind] {
      loaded_kinds.push_back(kind);
      return schema::Crd(make_crd("example.com", kind, {{"v1"}}, "v1"));
    });
  }
  registry::CrdRegistry crds;
  crds.add_source(std::move(index));
  EXPECT_TRUE(crds.has_kind(kWidgetV1));
  EXPECT_TRUE(loaded_kinds.empty());
  EXPECT_NE(value_or_throw(crds.find_validator(widget_)).validator, nullptr);
  EXPECT_EQ(value_or_throw(crds.get_normalizer(kWidgetV1)),
            value_or_throw(crds.get_normalizer(kWidgetV1)));
  EXPECT_THAT(loaded_kinds, ElementsAre("Widget"));
}

TEST_F(CrdRegistryTest, AcceptsDuplicatesWithTheSameSpecInOneSource) {
  const auto crds = value_or_throw(registry::load_checked_registry(
      {.crds = {write_crd("a.yaml", "v1"), write_crd("b.yaml", "v1")}}));
  EXPECT_EQ(value_or_throw(crds.list_manifests()).size(), 1);
}

TEST_F(CrdRegistryTest, RejectsDuplicatesWithDifferentSpecsInOneSource) {
  const auto crds = value_or_throw(
      registry::load_registry({.crds = {write_crd("a.yaml", "v1"), write_crd("b.yaml", "v2")}},
                              SourceGrouping::SingleSource));
  for (const Error& error : {crds.find_validator(widget_).error(), crds.check_field_rules().error(),
                             crds.build_converters().error()}) {
    EXPECT_THAT(error.message, HasSubstr("b.yaml:1:1: kind Widget of example.com has another"));
  }
}

TEST_F(CrdRegistryTest, LaterSourceOverridesButConverterHasAllVersions) {
  const auto crds = value_or_throw(
      registry::load_registry({.crds = {write_crd("a.yaml", "v1"), write_crd("b.yaml", "v2")}},
                              SourceGrouping::SourcePerInput));
  EXPECT_EQ(crds.get_entry(kWidgetV1).error().message, "no CRD has Widget in example.com/v1");
  EXPECT_THAT(value_or_throw(crds.get_converter({"example.com", "v2", "Widget"}))->get_versions(),
              ElementsAre("v1", "v2"));
}

TEST_F(CrdRegistryTest, SourceOverridesTheCluster) {
  auto crds =
      value_or_throw(registry::load_checked_registry({.crds = {write_crd("a.yaml", "v1")}}));
  crds.add_cluster_group("example.com", [] {
    std::vector<Value> documents;
    for (const std::string kind : {"Widget", "Gadget"}) {
      documents.push_back(make_crd("example.com", kind, {{"v2"}}, "v2"));
      documents.back().ensure("status").ensure("acceptedNames").ensure("kind") = kind;
    }
    return documents;
  });
  EXPECT_TRUE(crds.get_entry(kWidgetV1));
  EXPECT_FALSE(crds.get_entry({"example.com", "v2", "Widget"}));
  EXPECT_TRUE(crds.get_entry({"example.com", "v2", "Gadget"}));
}

}  // namespace
}  // namespace crdsmith::testing
