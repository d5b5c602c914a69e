#include "markers/registry.hpp"

#include <gmock/gmock.h>

#include "markers/corrections.hpp"

namespace crdsmith::markers {
namespace {

TEST(MarkerRegistry, FindsOnlyRegisteredMarkers) {
  Registry registry;
  EXPECT_EQ(registry.find_definition("optional"), nullptr);
  registry.add_definition({"example:role", kPackage, {{"verbs", Parameter::Type::Strings}}});
  const MarkerDefinition* definition = registry.find_definition("example:role:verbs=get;list");
  ASSERT_NE(definition, nullptr);
  EXPECT_EQ(format_usage(*definition), "example:role:verbs=A;B");
  EXPECT_EQ(registry.find_definition("example:rule:verbs=get"), nullptr);
  EXPECT_THAT(find_corrections(registry, "example:rule:verbs=get"),
              ::testing::ElementsAre(::testing::FieldsAre(definition, "example:role:verbs=get")));
}

TEST(MarkerRegistry, IgnoresDuplicateRegistrations) {
  Registry registry;
  for (const char* help : {"first", "second"}) {
    registry.add_definition({"shared", kType, {}, help});
    registry.add_package_keywords({"+shared"});
  }
  ASSERT_EQ(registry.get_definitions().size(), 1);
  EXPECT_EQ(registry.get_definitions().front().help, "first");
  EXPECT_THAT(registry.get_package_keywords(), ::testing::ElementsAre("+shared"));
}

}  // namespace
}  // namespace crdsmith::markers
