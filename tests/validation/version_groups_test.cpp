#include "validation/version_groups.hpp"

#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "support/cluster/widgets.hpp"
#include "support/random/random_crd_change.hpp"
#include "support/random/random_requests.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::validation {
namespace {

std::vector<std::string> format_version_groups(const std::string& fields) {
  const schema::Crd crd(testing::make_crd("example.com", "Widget", {{"v1", fields}}, "v1"));
  std::vector<std::string> names;
  for (const auto& group : group_equivalent_versions({{34}, {38}}, {&crd, 1}))
    names.push_back(group.to_string());
  return names;
}

TEST(VersionGroups, SplitOnlyAtTheChangesThatASchemaUses) {
  using ::testing::ElementsAre;
  EXPECT_THAT(format_version_groups("a: {type: string}"), ElementsAre("1.34-1.38"));
  EXPECT_THAT(format_version_groups("a: {type: string, format: k8s-long-name}"),
              ElementsAre("1.34", "1.35", "1.36-1.38"));
  EXPECT_THAT(format_version_groups("a: {type: integer}"),
              ElementsAre("1.34-1.35", "1.36", "1.37-1.38"));
  EXPECT_EQ(
      format_version_groups("a: {type: string, x-kubernetes-validations: [{rule: 'true'}]}").size(),
      5);
}

TEST(VersionGroups, TheReleasesOfAGroupAcceptTheSameObjects) {
  std::size_t clean_count = 0;
  for (std::uint32_t seed = 0; seed < 150; ++seed) {
    const schema::Crd crd = testing::make_random_crd_change(seed).old_crd;
    const std::string version = crd.get_storage_version();
    testing::Random random(seed);
    for (const auto& group : group_equivalent_versions(k8s::kSupportedVersions, {&crd, 1})) {
      if (group.first == group.last) continue;
      const Validator oldest(crd, version, group.first);
      const Validator newest(crd, version, group.last);
      Value previous;
      for (int index = 0; index < 10; ++index) {
        Value object = testing::make_random_input(crd.get_openapi_schema(version), random);
        object.ensure("metadata").ensure("name") = "a";
        const auto is_clean = [&](const Validator& validator) {
          Value copy = object;
          return validator
              .admit(copy, index % 2 == 1 ? &previous : nullptr, {.status = StatusWrite::Validated})
              .empty();
        };
        ASSERT_EQ(is_clean(oldest), is_clean(newest))
            << "seed " << seed << ", " << group.to_string() << ": " << to_json(object);
        clean_count += is_clean(newest) ? 1 : 0;
        previous = std::move(object);
      }
    }
  }
  EXPECT_GT(clean_count, 200);
}

}  // namespace
}  // namespace crdsmith::validation
