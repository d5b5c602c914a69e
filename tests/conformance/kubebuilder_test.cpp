#include <gmock/gmock.h>

#include <filesystem>

#include "conformance/generator_comparison.hpp"

namespace crdsmith::testing {
namespace {

// Returns `makefile` with the one-line diff from the manual applied.
std::string apply_documented_change(const std::string& makefile) {
  const std::string page = value_or_throw(read_file(get_source_path("docs/controller-gen.md")));
  const std::vector<std::string> lines =
      split_nonempty_parts(page.substr(page.find("```diff\n")), '\n');
  const auto find_line = [&](char prefix) {
    return std::ranges::find(lines, prefix, [](const std::string& line) { return line[0]; })
        ->substr(1);
  };
  EXPECT_THAT(makefile, ::testing::HasSubstr(find_line('-')));
  return replace_all(makefile, find_line('-'), find_line('+'));
}

// A project with a kind, a controller, webhooks and apply configurations.
class KubebuilderProject : public ::testing::Test {
 protected:
  void SetUp() override {
    const std::string kubebuilder = get_build_path("kubebuilder");
    std::filesystem::create_directory(directory_);
    run_in_project({kubebuilder, "init", "--domain=example.com", "--repo=example.com/shop",
                    "--fetch-deps=false"});
    for (const std::string name : {"go.mod", "go.sum"}) {
      files_.write_file(
          "shop/" + name,
          replace_all(value_or_throw(read_file(get_source_path("tests/kubebuilder/" + name))),
                      "crdsmith.example/kubebuilder", "example.com/shop"));
    }
    run_in_project({kubebuilder, "create", "api", "--group=shop", "--version=v1", "--kind=Widget",
                    "--resource", "--controller", "--ssa", "--make=false"});
    run_in_project({kubebuilder, "create", "webhook", "--group=shop", "--version=v1",
                    "--kind=Widget", "--defaulting", "--programmatic-validation", "--make=false"});
  }

  std::string run_in_project(std::vector<std::string> command) const {
    command.insert(command.begin(), {"env", "-C", directory_});
    return run_program_or_throw(
        command, {{"PATH", get_build_path("") + ":" + get_environment_variable("PATH")}});
  }

  TemporaryDirectory files_;
  const std::string directory_ = files_.get_path("shop");
};

TEST_F(KubebuilderProject, OneLineReplacesControllerGen) {
  const std::string makefile = value_or_throw(read_file(directory_ + "/Makefile"));
  files_.write_file("shop/Makefile", apply_documented_change(makefile));
  const std::string reference_directory = files_.get_path("reference");
  std::filesystem::copy(directory_, reference_directory, std::filesystem::copy_options::recursive);
  run_program_or_throw({"make", "-C", reference_directory, "manifests", "generate",
                        "CONTROLLER_GEN=" + get_build_path("controller-gen")});

  const std::string commands = run_in_project({"make", "manifests", "generate"});
  EXPECT_THAT(commands, ::testing::HasSubstr("/libexec/crdsmith/controller-gen\" object"));
  EXPECT_THAT(commands, ::testing::HasSubstr(" applyconfiguration"));
  expect_same_files(read_file_tree(reference_directory), read_file_tree(directory_), "make");
  // Several packages are compiled but not linked.
  run_in_project({"go", "build", "./..."});

  // The manual's evaluation command uses the unmodified Makefile, and must not replace the
  // controller-gen link.
  files_.write_file("shop/Makefile", makefile);
  const std::vector<std::string> print_path = {"crdsmith", "controller-gen", "--print-path"};
  const std::string link(strip_whitespace(run_in_project(print_path)));
  run_in_project(
      {"make", "-o", "controller-gen", "CONTROLLER_GEN=" + link, "manifests", "generate"});
  EXPECT_EQ(run_in_project(print_path), link + "\n");
}

}  // namespace
}  // namespace crdsmith::testing
