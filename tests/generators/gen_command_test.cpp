#include <fmt/format.h>

#include "generators/gen_fixture.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::StartsWith;

// A module with input for every generator.
class AllGenerators : public Gen {
 protected:
  static constexpr const char* kControllerSource = R"(package controller

// +kubebuilder:rbac:groups=example.com,resources=widgets,verbs=get
// +kubebuilder:webhook:path=/validate,mutating=false,failurePolicy=fail,sideEffects=None,groups=example.com,resources=widgets,verbs=create,versions=v1,name=widgets.example.com,admissionReviewVersions=v1
)";

  AllGenerators() {
    write_api({"Widget", "Gadget"});
    write_file("controller/controller.go", kControllerSource);
  }

  void write_api(const std::vector<std::string>& kinds, const std::string& directory = "api/v1",
                 const std::string& group = "example.com") const {
    std::string source = fmt::format(
        "// +groupName={}\n// +kubebuilder:object:generate=true\n// "
        "+kubebuilder:ac:generate=true\n{}",
        group, GoModule::kPreamble);
    for (const std::string& kind : kinds) {
      source += "\n// +kubebuilder:object:root=true\n// +kubebuilder:resource:scope=Cluster\n" +
                GoModule::format_kind(kind, "\tSize int `json:\"size\"`");
    }
    write_file(directory + "/types.go", source);
  }

  ProgramOutput run_all_generators(const std::vector<std::string>& extra_arguments = {}) const {
    std::vector<std::string> arguments = {"--rbac-dir", "rbac",       "--webhook-dir",
                                          "webhook",    "--deepcopy", "--apply-configurations"};
    arguments.append_range(extra_arguments);
    return run_gen(arguments);
  }

  std::vector<std::string> find_stale_files() const {
    const ProgramOutput output = run_all_generators({"--check", "-o", "json"});
    EXPECT_LE(output.code, 1) << output;
    return output.parse_stdout()["staleFiles"].texts();
  }

  const std::vector<std::string> generated_paths_ = {
      "out/example.com_widgets.yaml", "rbac/role.yaml", "webhook/manifests.yaml",
      "api/v1/zz_generated.deepcopy.go", "api/v1/applyconfiguration/api/v1/widget.go"};
};

TEST_F(AllGenerators, GenWritesTheSameFilesAsControllerGenSyntax) {
  write_file("yaml-header", "# Copyright YEAR\n");
  write_file("go-header", "// Licensed to all.\n");
  const ProgramOutput output = run_all_generators(
      {"--header-file", "yaml-header", "--go-header-file", "go-header", "--year", "2030"});
  ASSERT_EQ(output.code, 0) << output;
  for (const std::string& path : generated_paths_) {
    EXPECT_THAT(output.out, HasSubstr(path + " created\n"));
    EXPECT_THAT(read_module_file(path),
                HasSubstr(path.ends_with(".go") ? "// Licensed to all.\n" : "# Copyright 2030\n"));
  }
  const ProgramOutput check = run_crdsmith(
      {"controller-gen", "--check", "paths=./...", "crd:headerFile=yaml-header,year=2030",
       "rbac:roleName=manager-role,headerFile=yaml-header,year=2030",
       "webhook:headerFile=yaml-header,year=2030", "object:headerFile=go-header",
       "applyconfiguration:headerFile=go-header", "output:crd:dir=out", "output:rbac:dir=rbac",
       "output:webhook:artifacts:config=webhook"});
  EXPECT_EQ(check.code, 0) << check;
}

TEST_F(AllGenerators, OnlyGenTerminatesTheLastLineOfAHeader) {
  write_file("header", "# Licence");
  ASSERT_EQ(run_all_generators({"--header-file", "header"}).code, 0);
  for (const std::string& path : generated_paths_) {
    if (path.ends_with(".yaml")) {
      EXPECT_THAT(read_module_file(path), StartsWith("# Licence\n---\n"));
    }
  }
  for (const std::string generator : {"crd:", "webhook:", "rbac:roleName=a,"}) {
    EXPECT_THAT(run_crdsmith({"controller-gen", generator + "headerFile=header", "paths=./...",
                              "output:stdout"})
                    .out,
                StartsWith("# Licence---\n"));
  }
}

TEST_F(AllGenerators, UnchangedFilesAreNotWritten) {
  ASSERT_EQ(run_all_generators().code, 0);
  const auto old_time = std::chrono::floor<std::chrono::seconds>(
      std::filesystem::file_time_type::clock::now() - std::chrono::hours(1));
  for (const std::string& path : generated_paths_)
    std::filesystem::last_write_time(get_path(path), old_time);
  ASSERT_EQ(run_all_generators().code, 0);
  for (const std::string& path : generated_paths_)
    EXPECT_TRUE(std::filesystem::last_write_time(get_path(path)) == old_time) << path;
}

TEST_F(AllGenerators, CheckCoversEachGenerator) {
  ASSERT_EQ(run_all_generators().code, 0);
  EXPECT_EQ(run_all_generators({"--check"}).code, 0);
  for (const std::string& path : generated_paths_) write_file(path, read_module_file(path) + "\n");
  const ProgramOutput output = run_all_generators({"--check", "-o", "json"});
  EXPECT_EQ(output.code, 1) << output;
  std::vector<std::string> updated_paths;
  const Value results = output.parse_stdout();
  for (const Value& file : results["files"].items()) {
    if (file["result"].text() == "updated") updated_paths.push_back(file["path"].text());
  }
  EXPECT_THAT(updated_paths, ::testing::UnorderedElementsAreArray(generated_paths_));
}

TEST_F(AllGenerators, AnErrorInOneGeneratorWritesNoFile) {
  write_file("controller/more.go", "package controller\n\n// +kubebuilder:rbac:verb=get\n");
  EXPECT_EQ(run_all_generators().code, 2);
  for (const std::string& path : generated_paths_)
    EXPECT_FALSE(std::filesystem::exists(get_path(path))) << path;
}

TEST_F(AllGenerators, NamesTheFilesOfADeletedKind) {
  ASSERT_EQ(run_all_generators().code, 0);
  write_api({"Widget"});
  const ProgramOutput output = run_all_generators();
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_THAT(output.err, HasSubstr("out/example.com_gadgets.yaml is stale"));
  EXPECT_EQ(run_all_generators({"--check"}).code, 1);
  const std::vector<std::string> stale_paths = find_stale_files();
  EXPECT_THAT(stale_paths, ElementsAre("api/v1/applyconfiguration/api/v1/gadget.go",
                                       "out/example.com_gadgets.yaml"));
  for (const std::string& path : stale_paths) std::filesystem::remove(get_path(path));
  EXPECT_EQ(run_all_generators({"--check"}).code, 0);
}

TEST_F(AllGenerators, NamesTheFilesOfEachGeneratorAfterAllSourceIsDeleted) {
  ASSERT_EQ(run_all_generators().code, 0);
  std::filesystem::remove(get_path("api/v1/types.go"));
  std::filesystem::remove(get_path("controller/controller.go"));
  EXPECT_THAT(find_stale_files(), IsSupersetOf(generated_paths_));
  EXPECT_THAT(find_stale_files(), IsSupersetOf({"api/v1/applyconfiguration/utils.go",
                                                "api/v1/applyconfiguration/internal/internal.go"}));
}

TEST_F(AllGenerators, ACrdWithoutAVersionAnnotationIsStaleOnlyInTheGeneratedLayout) {
  ASSERT_EQ(run_all_generators({"--omit-tool-version"}).code, 0);
  write_api({"Widget"});
  const std::string path = "out/example.com_gadgets.yaml";
  const std::string crd = read_module_file(path);
  write_file(path, replace_all(crd, "\n", "\r\n"));
  EXPECT_THAT(find_stale_files(), ::testing::Contains(path));
  write_file(path, replace_all(crd, "\nspec:", "\n# Maintained by hand.\nspec:"));
  EXPECT_THAT(find_stale_files(), ::testing::Not(::testing::Contains(path)));
}

TEST_F(AllGenerators, HandWrittenAndCopiedFilesAreNotStale) {
  ASSERT_EQ(run_all_generators().code, 0);
  const std::string crd = read_module_file("out/example.com_gadgets.yaml");
  write_file("out/gadgets_copy.yaml", crd);
  write_file("out/other.io_gadgets.yaml",
             replace_all(replace_all(crd, "example.com", "other.io"), "crdsmith-v", "v"));
  write_file("out/example.com_invalid.yaml", "{");
  write_file("out/kustomization.yaml", "resources: []\n");
  write_file("controller/controller.go", "package controller\n");
  write_file("controller/zz_generated.deepcopy.go",
             "package controller\n\n// Code generated by controller-gen. DO NOT EDIT.\n");
  write_file("api/v1/applyconfiguration/api/v1/extra.go",
             "package v1\n\ntype ExtraApplyConfiguration struct {\n}\n");
  for (const std::string path : {"rbac/role.yaml", "webhook/manifests.yaml"})
    write_file(path, replace_all(read_module_file(path), "\nmetadata:", "\n# Note\nmetadata:"));
  EXPECT_THAT(find_stale_files(), IsEmpty());
}

TEST_F(AllGenerators, TheCrdOfAnUnselectedPackageIsNotStale) {
  write_api({"Gizmo"}, "same/v1");
  write_api({"Gizmo"}, "other/v1", "other.io");
  ASSERT_EQ(run_gen().code, 0);
  const ProgramOutput output = run_crdsmith({"gen", "./api/v1", "--output-dir", "out", "--check"});
  EXPECT_EQ(output.code, 0) << output;
}

TEST_F(AllGenerators, OutputRulesSeparateCodeFromManifests) {
  const ProgramOutput output =
      run_crdsmith({"controller-gen", "object", "rbac:roleName=a,fileName=a.yaml", "paths=./...",
                    "output:artifacts:config=config,code=code"});
  ASSERT_EQ(output.code, 0) << output;
  EXPECT_THAT(read_module_file("code/zz_generated.deepcopy.go"), HasSubstr("DeepCopyObject"));
  EXPECT_THAT(read_module_file("config/a.yaml"), HasSubstr("kind: ClusterRole"));
  EXPECT_FALSE(std::filesystem::exists(get_path("api/v1/zz_generated.deepcopy.go")));
}

TEST_F(AllGenerators, StandardOutputFollowsTheOrderOfTheArguments) {
  EXPECT_THAT(
      run_crdsmith({"controller-gen", "webhook", "crd", "paths=./...", "output:stdout"}).out,
      StartsWith("---\napiVersion: admissionregistration.k8s.io/v1"));
}

TEST_F(AllGenerators, TwoFilesWithOnePathAreAnError) {
  write_api({"Gizmo"}, "other/v1");
  const ProgramOutput output =
      run_crdsmith({"controller-gen", "object", "paths=./...", "output:dir=code"});
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.err, HasSubstr("two generated files have the path code/zz_generated"));
}

}  // namespace
}  // namespace crdsmith::testing
