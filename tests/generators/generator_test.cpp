#include "generators/generator.hpp"

#include <gmock/gmock.h>

#include "support/fixtures/go_module.hpp"

namespace crdsmith::testing {
namespace {

TEST(GenerationContext, LoadsPackagesOnceForTheKeywordsOfAllGenerators) {
  const GoModule module;
  const std::string first_path =
      module.get_files().write_file("first/a.go", "// +first\npackage first\n");
  const std::string second_path =
      module.get_files().write_file("second/a.go", "// +second\npackage second\n");
  markers::Registry registry;
  registry.add_package_keywords({"+first", "+second"});
  const generators::SourceOptions options{.package_patterns = {module.get_files().get_path("...")}};
  Diagnostics diagnostics;
  generators::GenerationContext context(options, registry, diagnostics);

  const auto first_packages = value_or_throw(context.find_root_packages({"+first"}));
  ASSERT_EQ(first_packages.size(), 1);
  EXPECT_EQ(first_packages[0]->get_name(), "first");

  // Later calls must not read the files again.
  std::filesystem::remove(first_path);
  std::filesystem::remove(second_path);
  const auto second_packages = value_or_throw(context.find_root_packages({"+second"}));
  ASSERT_EQ(second_packages.size(), 1);
  EXPECT_EQ(second_packages[0]->get_name(), "second");
  EXPECT_EQ(value_or_throw(context.find_root_packages({"+first"})), first_packages);
}

}  // namespace
}  // namespace crdsmith::testing
