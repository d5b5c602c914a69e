#include <fmt/format.h>
#include <gmock/gmock.h>

#include "gen_fixture.hpp"
#include "operations/generate.hpp"

// Tests the diagnostics for unsatisfiable schemas, CEL cost and Kubernetes releases.
namespace crdsmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

TEST_F(Gen, AnUnsatisfiableSchemaIsAnErrorAtItsMarker) {
  write_kind(R"(// +kubebuilder:validation:Minimum=0
// +kubebuilder:validation:Maximum=4294967295
A uint32 `json:"a"`
// +kubebuilder:validation:items:Maximum=4294967295
B []int32 `json:"b"`)");
  EXPECT_THAT(
      get_generation_errors(),
      AllOf(StartsWith("v1/types.go:9:4: error: every value is rejected"),
            HasSubstr("v1/types.go:11:4: error: every value is rejected"), HasSubstr("2 errors.")));
  // The API server accepts the CRD, so `crdsmith controller-gen` writes the CRD, as controller-gen
  // does.
  const ProgramOutput output =
      run_crdsmith({"controller-gen", "crd", "paths=./...", "output:dir=out"});
  EXPECT_EQ(output.code, 0);
  EXPECT_THAT(output.err, StartsWith("v1/types.go:9:4: warning: every value is rejected"));
  EXPECT_THAT(value_or_throw(read_file(crd_path_)), HasSubstr("maximum: 4294967295"));
  EXPECT_THAT(run_crdsmith({"patch", "./...", "--manifests", "out"}).err,
              StartsWith("v1/types.go:9:4: error: every value is rejected"));
}

// Applies the hints of `diagnostics` that add or lower a marker to the lines of a Go file.
void apply_proposed_markers(const Value& diagnostics, std::vector<std::string>& lines) {
  for (const Value& diagnostic : diagnostics.items()) {
    const std::string& hint = diagnostic["hint"].text();
    if (!hint.starts_with("add +") && !hint.starts_with("lower it to +")) continue;
    std::string& line = lines.at(diagnostic["line"].integer() - 1);
    const std::string marker = hint.substr(hint.find('+'));
    line = hint.starts_with("add") ? fmt::format("// {}\n{}", marker, line)
                                   : fmt::format("// {}", marker);
  }
}

TEST_F(Gen, TheProposedMarkersBringACelRuleWithinItsBudget) {
  const std::string path = module_.get_files().get_path("v1/types.go");
  const std::string rule = "// +kubebuilder:validation:XValidation:rule=";
  for (const std::string& fields : {
           rule + "\"self.all(a, self.exists_one(b, a == b))\"\nA []string `json:\"a\"`",
           rule + "\"self.all(a, self.exists_one(b, a.name == b.name))\"\nA []Item `json:\"a\"`",
           rule + "\"self.all(a, self.exists_one(b, a == b))\"\nA Names `json:\"a\"`",
           rule + "\"self.all(k, self[k].matches('^[a-z]+$'))\"\nA map[string]Name `json:\"a\"`",
           rule + "\"self.all(a, self.exists_one(b, a == b))\"\n"
                  "// +kubebuilder:validation:MaxItems=100000\nA []int32 `json:\"a\"`",
       }) {
    write_kind(fields,
               "type Item struct {\nName string `json:\"name\"`\n}\ntype Name string\n"
               "type Names []string\n");
    // Preserves empty lines, so that the line numbers match the file.
    std::vector<std::string> lines =
        split_nonempty_parts(replace_all(value_or_throw(read_file(path)), "\n", " \n"), '\n');
    const ProgramOutput output = run_gen({"-o", "json"});
    ASSERT_EQ(output.code, 2) << fields;
    const Value diagnostics = output.parse_stdout()["diagnostics"];
    EXPECT_TRUE(std::ranges::any_of(diagnostics.items(), [](const Value& diagnostic) {
      return diagnostic["line"] == Value(8) &&
             diagnostic["message"].text().contains("estimated rule cost exceeds budget");
    })) << output;
    apply_proposed_markers(diagnostics, lines);
    module_.get_files().write_file(path, join_strings(lines, "\n"));
    EXPECT_EQ(run_gen().err, "") << output;
  }
}

TEST_F(Gen, AMisspelledBoundHidesOnlyTheCostErrorThatItCauses) {
  const std::string field =
      "// +kubebuilder:validation:XValidation:rule=\"self.all(a, self.exists_one(b, a == b))\"\n"
      "A []int32 `json:\"a\"`";
  write_kind("// +kubebuilder:validation:MaxItem=10\n" + field);
  EXPECT_THAT(get_generation_errors(), HasSubstr("1 error."));
  write_kind("// +optinal\nB int `json:\"b\"`\n" + field);
  EXPECT_THAT(get_generation_errors(),
              AllOf(HasSubstr("unknown marker"), HasSubstr("exceeds budget")));
}

TEST_F(Gen, ValidatesForEachReleaseOfTheRange) {
  write_kind(
      "// +kubebuilder:validation:XValidation:rule=\"isSemver(self)\"\n"
      "// +kubebuilder:validation:MaxLength=20\nA string `json:\"a\"`");
  const auto generate_for = [&](std::string_view range) {
    generators::CrdOptions options;
    options.schema.kubernetes_versions = value_or_throw(k8s::parse_version_range(range));
    return value_or_throw(
               operations::generate_files(
                   {.source = {.package_patterns = {module_.get_files().get_path("v1")}},
                    .generator_requests = {{options,
                                            {.kind = generators::OutputRule::Kind::None}}}}))
        .diagnostics;
  };
  EXPECT_TRUE(generate_for("1.36-1.38").empty());
  const Diagnostics diagnostics = generate_for("1.30-1.38");
  ASSERT_TRUE(has_errors(diagnostics));
  EXPECT_EQ(diagnostics.begin()->line, 8);
  EXPECT_THAT(diagnostics.begin()->message, HasSubstr("[Kubernetes 1.30-"));
}

}  // namespace
}  // namespace crdsmith::testing
