#include "conversion/manifests/patch_check.hpp"

#include <gmock/gmock.h>

#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// base/gadget.yaml is the converted file.
class UnreadableKustomizeInput : public ::testing::Test {
 protected:
  UnreadableKustomizeInput() {
    files_.write_file(".git/HEAD", "");
    files_.write_file("base/kustomization.yaml", "resources: [gadget.yaml]");
  }

  std::vector<std::string> find_error_messages() const {
    const std::vector<FileChange> changes = {{.path = manifest_}};
    std::vector<std::string> messages;
    for (const Error& error : conversion::find_incompatible_patches(
             conversion::Kustomizations::find_kustomizations(std::vector<std::string>{manifest_}),
             changes, [](const Value&) { return std::nullopt; }))
      messages.push_back(error.message);
    return messages;
  }

  TemporaryDirectory files_;
  std::string manifest_ = files_.write_file("base/gadget.yaml", "kind: Gadget");
};

TEST_F(UnreadableKustomizeInput, AKustomizationIsAnErrorThatNamesIt) {
  EXPECT_THAT(find_error_messages(), IsEmpty());
  files_.write_file("overlay/kustomization.yaml", "resources: [../base");
  EXPECT_THAT(find_error_messages(), ElementsAre(HasSubstr("overlay/kustomization.yaml:")));
}

TEST_F(UnreadableKustomizeInput, AFluxKustomizationIsAnErrorUnlessItIsAHelmTemplate) {
  const std::string text = "apiVersion: kustomize.toolkit.fluxcd.io/v1\nspec: {patches: [";
  files_.write_file("chart/Chart.yaml", "name: chart");
  files_.write_file("chart/templates/app.yaml", text);
  files_.write_file("clusters/app.yaml", text);
  EXPECT_THAT(find_error_messages(), ElementsAre(HasSubstr("clusters/app.yaml:")));
}

TEST_F(UnreadableKustomizeInput, APatchIsAnErrorOnlyInABuildWithAConvertedFile) {
  files_.write_file("overlay/broken.yaml", "spec: [");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"patches: [path: broken.yaml]", "overlay/broken.yaml:"},
      {"patches: [path: absent.yaml]", "overlay/absent.yaml does not exist"},
      {"patches: [patch: 'spec: [']", "overlay/kustomization.yaml:2:"},
      {"patchesStrategicMerge: [broken.yaml]", "overlay/broken.yaml:"},
      {"transformers: [broken.yaml]", "overlay/broken.yaml:"},
      {"replacements: [path: broken.yaml]", "overlay/broken.yaml:"}};
  for (const auto& [settings, expected] : cases) {
    SCOPED_TRACE(settings);
    files_.write_file("overlay/kustomization.yaml", "resources: [../base]\n" + settings);
    EXPECT_THAT(find_error_messages(), ElementsAre(HasSubstr(expected)));
    files_.write_file("overlay/kustomization.yaml", settings);
    EXPECT_THAT(find_error_messages(), IsEmpty());
  }
}

}  // namespace
}  // namespace crdsmith::testing
