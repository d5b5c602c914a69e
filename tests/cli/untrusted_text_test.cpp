#include <fmt/format.h>
#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "project.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// NOLINTNEXTLINE(misc-misleading-bidirectional)
constexpr const char* kUntrustedText =
    "::stop::\x1b[2J\u009b\u202e\r\n::stop::##[error]##vso[task]<b>`\"";

void expect_escaped_output(const ProgramOutput& output) {
  const std::string text = output.out + output.err;
  EXPECT_THAT(text, HasSubstr("stop"));
  // NOLINTNEXTLINE(misc-misleading-bidirectional)
  for (const char* sequence : {"\x1b", "\u009b", "\u202e", "\r", "##[", "##vso["})
    EXPECT_THAT(text, Not(HasSubstr(sequence)));
  for (const std::string& line : split_nonempty_parts(text, '\n')) {
    if (!strip_whitespace(line).starts_with("::")) continue;
    EXPECT_THAT(line, ::testing::MatchesRegex("::(error|warning) file=[^:]*,title=[A-Za-z]*::.*"));
  }
}

TEST(UntrustedText, InManifestsIsEscaped) {
  const Project project;
  Value object = Project::get_inputs().at("legacy");
  object.ensure("metadata").ensure("name") = kUntrustedText;
  object.ensure("spec").ensure(kUntrustedText) = kUntrustedText;
  Value schema = from_yaml("type: object");
  schema.ensure("properties").ensure(kUntrustedText) = from_yaml("type: string");
  Value crd = make_gadget_crd(schema);
  crd.ensure("metadata").ensure("name") = kUntrustedText;
  Value next = make_gadget_crd(from_yaml("type: object"));
  next.ensure("metadata") = crd["metadata"];
  // File names in a pull request are untrusted input too.
  const EnvironmentVariables paths = {{"objects", std::string(kUntrustedText) + ".yaml"}};
  project.get_files().write_file(paths.at("objects"), to_json(object));
  project.get_files().write_file("a.json", to_json(crd));
  project.get_files().write_file("b.json", to_json(next));

  std::vector<std::string> commands = {
      R"(owners -f "$objects")",
      R"(normalize -f "$objects" --rules rules.yaml --crds crds.yaml -o json)",
      R"(convert -f "$objects" --to v9 --rules rules.yaml --crds crds.yaml)"};
  for (const char* format : {"text", "json", "junit", "sarif", "github"})
    commands.push_back(fmt::format(R"(validate -f "$objects" --crds crds.yaml -o {})", format));
  for (const char* format : {"text", "json", "markdown", "sarif", "github"})
    commands.push_back(fmt::format("check a.json b.json -o {}", format));
  for (const std::string& command : commands) {
    SCOPED_TRACE(command);
    expect_escaped_output(project.run_shell("crdsmith " + command, paths));
  }
  EXPECT_EQ(project.run_shell("crdsmith " + commands[1], paths).parse_stdout()["metadata"]["name"],
            kUntrustedText);
  EXPECT_THAT(
      project.run_shell(R"(crdsmith validate -f "$objects" --crds crds.yaml -o junit)", paths).out,
      Not(HasSubstr("<b>")));
}

TEST(UntrustedText, InGoCommentsIsEscaped) {
  const Project project;
  project.write_types("\t// ::stop::##[error]\n\tA int `json:\"a\"`",
                      "/*\n::stop::\n*/\ntype B int\n");
  expect_escaped_output(project.run_shell("crdsmith gen ./v1 --output-dir out --check"));
  project.write_types("\t// +kubebuilder:" + replace_all(kUntrustedText, "\r\n", "") +
                      "\n\tA int `json:\"a\"`");
  expect_escaped_output(project.run_shell("crdsmith gen ./v1 --output-dir out"));
}

TEST(UntrustedText, CannotTraverseOutOfTheOutputDirectory) {
  const Project project;
  const std::string outside = project.get_files().get_path("outside");
  const auto expect_refusal = [&] {
    for (const char* command :
         {"gen ./v1 --output-dir out", "controller-gen crd paths=./v1 output:dir=out"}) {
      const ProgramOutput output = project.run_shell(fmt::format("crdsmith {}", command));
      EXPECT_EQ(output.code, 2) << output;
      EXPECT_FALSE(std::filesystem::exists(outside));
    }
  };
  for (const std::string& group :
       {std::string("../outside/example.com"), outside + "/example.com"}) {
    project.write_types("", "", group);
    expect_refusal();
  }
  project.write_types(
      "", "// +kubebuilder:resource:path=x/../../outside/x\n" + GoModule::format_kind("Other", ""));
  expect_refusal();
}

}  // namespace
}  // namespace crdsmith::testing
