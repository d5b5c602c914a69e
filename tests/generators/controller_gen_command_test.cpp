#include "generators/gen_fixture.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// `patch` needs the output of `gen`.
std::vector<std::vector<std::string>> get_generator_commands() {
  return {{"gen", "./...", "--output-dir", "out"},
          {"patch", "./...", "--manifests", "out"},
          {"controller-gen", "crd", "paths=./..."}};
}

std::string get_controller_gen_link() {
  return std::string(
      strip_whitespace(run_program_or_throw({kCrdsmith, "controller-gen", "--print-path"})));
}

TEST(ControllerGenLink, RunsTheCommand) {
  const std::string link = get_controller_gen_link();
  EXPECT_TRUE(link.ends_with("/libexec/crdsmith/controller-gen")) << link;
  EXPECT_THAT(run_program_or_throw({link, "--version"}), HasSubstr("Version: crdsmith-v"));
  const TemporaryDirectory directory;
  const std::string versioned_link = directory.get_path("controller-gen-v0.23.0");
  std::filesystem::create_symlink(link, versioned_link);
  EXPECT_EQ(run_program_or_throw({versioned_link, "--print-path"}), link + "\n");
}

TEST(ControllerGenLink, EachRepetitionOfAHelpFlagAddsDetail) {
  const std::string link = get_controller_gen_link();
  const auto get_help = [&](const std::string& flag) {
    return run_program_or_throw({link, "rbac", flag});
  };
  EXPECT_THAT(get_help("-h"), HasSubstr("  rbac:roleName=TEXT[,fileName=TEXT]"));
  EXPECT_THAT(get_help("-hh"), HasSubstr("Generates ClusterRoles"));
  EXPECT_THAT(get_help("-hhh"), HasSubstr("roleName: string, required"));
  EXPECT_THAT(to_json(from_yaml(get_help("-hhhh"))), HasSubstr("output:object:artifacts"));
  EXPECT_THAT(get_help("-w"), HasSubstr("  +kubebuilder:rbac"));
  EXPECT_THAT(get_help("-w"), Not(HasSubstr("+groupName")));
  EXPECT_GT(get_help("-ww").size(), get_help("-w").size());
  EXPECT_THAT(get_help("-www"), HasSubstr("resourceNames: []string, optional"));
  EXPECT_EQ(from_yaml(get_help("-wwww")).items()[0]["markers"].items()[0]["target"].text(),
            "package");
  EXPECT_THAT(run_program_or_throw({link, "-w"}), HasSubstr("+groupName"));
}

TEST_F(Gen, InvalidControllerGenOptionsAreErrors) {
  for (const auto& [option, message] : std::map<std::string, std::string>{
           {"webhok", "did you mean webhook?"},
           {"objct:year=2030", "did you mean object?"},
           {"rbac", "roleName"},
           {"crd", "specified twice"},
           {"output:rbac:none", "output:rbac is for a generator that is not specified"},
           {"object:headerFile=missing.txt", "missing.txt"}}) {
    const ProgramOutput output = run_crdsmith({"controller-gen", "crd", option, "paths=./..."});
    EXPECT_EQ(output.code, 2) << output;
    EXPECT_THAT(output.err, HasSubstr(message));
  }
}

TEST_F(Gen, AFlagOrAVariableSelectsTheActionForUnknownMarkers) {
  write_kind("// +optinal\n// +kubebuilder:storageversion\nSpec int `json:\"spec\"`");
  for (const std::vector<std::string>& command : get_generator_commands()) {
    const auto run_command = [&](const std::string& variable, const std::string& flag) {
      std::vector<std::string> arguments = command;
      if (!flag.empty()) arguments.push_back("--unknown-markers=" + flag);
      return run_crdsmith(arguments, {{"CRDSMITH_UNKNOWN_MARKERS", variable}});
    };
    for (const ProgramOutput& output : {run_command("warn", ""), run_command("error", "warn")}) {
      EXPECT_EQ(output.code, 0) << output;
      EXPECT_THAT(output.err, HasSubstr("warning: unknown marker +optinal"));
    }
    for (const ProgramOutput& output : {run_command("ignore", ""), run_command("", "ignore")}) {
      EXPECT_EQ(output.code, 0) << output;
      EXPECT_EQ(output.err, "");
    }
    EXPECT_EQ(run_command("error", "").code, 2);
    EXPECT_THAT(run_command("off", "").err, HasSubstr("invalid value off"));
  }
}

TEST_F(Gen, EachCommandValidatesForTheSelectedRelease) {
  write_kind(
      "// +kubebuilder:validation:XValidation:rule=\"isSemver(self)\"\n"
      "// +kubebuilder:validation:MaxLength=20\nSpec string `json:\"spec\"`");
  for (std::vector<std::string> command : get_generator_commands()) {
    EXPECT_EQ(run_crdsmith(command).code, 0);
    command.emplace_back("--kubernetes-version=1.30-1.38");
    const ProgramOutput output = run_crdsmith(command);
    EXPECT_EQ(output.code, 2) << output;
    EXPECT_THAT(output.err, HasSubstr("[Kubernetes 1.30-"));
  }
}

}  // namespace
}  // namespace crdsmith::testing
