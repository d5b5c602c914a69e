#include <fmt/format.h>

#include "gen_fixture.hpp"

// tests/conformance compares the diagnostics with the output of encoding/json.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using GenMarshalers = Gen;

constexpr const char* kMethod = "\nfunc (Span) MarshalJSON() ([]byte, error)\n";

TEST_F(GenMarshalers, ANonStructIsAnErrorWhereverItIsUsed) {
  for (const std::string type : {"Span", "*Span", "[]Span", "map[string]Span", "Spans", "Alias"}) {
    write_kind("Spec " + type + " `json:\"spec\"`",
               std::string("type Span int64\ntype Spans []Span\ntype Alias = Span") + kMethod);
    const std::string text = get_generation_errors();
    EXPECT_THAT(text, HasSubstr(":10:6: error: Span has MarshalJSON")) << type;
    EXPECT_THAT(text, HasSubstr("+kubebuilder:validation:Type=string"));
  }
}

TEST_F(GenMarshalers, AStructOrKindIsAWarning) {
  write_kind("Spec Span `json:\"spec\"`", std::string("type Span struct{}") + kMethod +
                                              "func (*Widget) MarshalJSON() ([]byte, error)\n");
  const ProgramOutput output = run_gen();
  EXPECT_EQ(output.code, 0);
  EXPECT_THAT(output.err, HasSubstr("warning: Span has MarshalJSON"));
  EXPECT_THAT(output.err, HasSubstr("warning: Widget has MarshalJSON"));
}

TEST_F(GenMarshalers, ATypeMarkerSuppressesTheDiagnostic) {
  const std::string marker = "// +kubebuilder:validation:";
  for (const auto& [field, declarations] : std::vector<std::pair<std::string, std::string>>{
           {"Spec Span", marker + "Type=string\ntype Span int64"},
           {marker + "Type=integer\nSpec Span", "type Span int64"},
           {marker + "items:Type=integer\nSpec []Span", "type Span int64"},
           {fmt::format("{0}Schemaless\n{0}Type=string\nSpec Span", marker), "type Span int64"},
           {"Spec Span", "// +kubebuilder:pruning:PreserveUnknownFields\ntype Span struct{}"},
           {"// +kubebuilder:pruning:PreserveUnknownFields\nSpec []Span", "type Span struct{}"},
           {"Spec Defined", "type Span int64\ntype Defined Span"},
           {"Spec Defined", "type Span int64\ntype Defined metav1.Time"},
           {"Spec int", "type Span int64"}}) {
    write_kind(field + " `json:\"spec\"`", declarations + kMethod);
    const ProgramOutput output = run_gen();
    EXPECT_EQ(output.code, 0) << output;
    EXPECT_THAT(output.err, Not(HasSubstr("MarshalJSON"))) << field;
  }
}

TEST_F(GenMarshalers, AnImportedTypeIsReportedAtTheField) {
  write_kind("Spec Spec `json:\"spec\"`");
  const auto write_spec = [&](const std::string& import_path, const std::string& type) {
    module_.get_files().write_file("v1/spec.go", "package v1\nimport \"" + import_path +
                                                     "\"\ntype Spec struct {\nA " + type +
                                                     " `json:\"a\"`\n}\n");
  };
  write_spec("log/slog", "slog.Level");
  const std::string text = get_generation_errors();
  EXPECT_THAT(text, HasSubstr("spec.go:4:3: error: Level has MarshalJSON"));
  EXPECT_THAT(text, HasSubstr("Schemaless"));
  write_spec("k8s.io/kube-openapi/pkg/validation/strfmt", "strfmt.URI");
  EXPECT_EQ(generate_spec_schema()["properties"]["a"]["type"], Value("string"));
}

}  // namespace
}  // namespace crdsmith::testing
