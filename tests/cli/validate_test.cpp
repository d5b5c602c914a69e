#include <fmt/format.h>
#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "support/cluster/widgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr const char* kFields =
    "size: {type: integer, maximum: 9}, color: {type: string, default: red, "
    "x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]}";

Value make_widget_crd(const std::string& fields = kFields, const std::string& kind = "Widget") {
  return make_crd("example.com", kind, {{"v1", fields}, {"v2", fields}, {"v0", fields, false}},
                  "v1");
}

// Returns a YAML document of six lines.
std::string format_widget(std::string_view spec, std::string_view metadata = "name: a",
                          std::string_view version = "v1") {
  return fmt::format(
      "---\napiVersion: example.com/{}\nkind: Widget\nmetadata: {{{}}}\nspec:\n  {}\n", version,
      metadata, spec);
}

// Returns "LINE FIELD SEVERITY" for each finding.
std::vector<std::string> format_findings(const ProgramOutput& output) {
  std::vector<std::string> lines;
  for (const Value report = output.parse_stdout();
       const Value& finding : report["findings"].items()) {
    lines.push_back(fmt::format("{} {} {}", finding["line"].integer(), finding["field"].text(),
                                finding["severity"].text()));
  }
  return lines;
}

class Validate : public ::testing::Test {
 protected:
  ProgramOutput run_validate(std::string_view objects,
                             const std::vector<std::string>& flags = {"-o", "json"}) const {
    std::vector<std::string> command = {kCrdsmith, "validate", "--crds", files_.get_path("crds"),
                                        "-f",      "-"};
    command.append_range(flags);
    return run_program(command, {}, objects);
  }

  TemporaryDirectory files_;
  std::string crd_ = files_.write_file("crds/widget.yaml", to_yaml(make_widget_crd()));
};

TEST_F(Validate, ReportsLocationFieldMessageAndSkippedCount) {
  const ProgramOutput output = run_validate(
      format_widget("size: 1") + format_widget("size: 10") + "---\n{apiVersion: v1, kind: Pod}",
      {});
  EXPECT_EQ(output.code, 1);
  EXPECT_EQ(output.out,
            "<stdin>:12:3: error: Widget a: spec.size: Invalid value: 10: spec.size in body should "
            "be less than or equal to 9\n"
            "Skipped, having no CRD here: 1 Pod (v1)\n"
            "3 objects: 1 valid, 1 invalid, 1 skipped\n");
}

TEST_F(Validate, RefusesUnknownKindsAndVersionsOfAKnownGroup) {
  const ProgramOutput output = run_validate(
      format_widget("size: 1", "name: a", "v0") + format_widget("size: 1", "name: a", "v3") +
      "---\n{apiVersion: example.com/v1, kind: Wigdet}\n---\n{apiVersion: example.com, "
      "kind: Widget}\n---\n{kind: Widget, metadata: {}}");
  EXPECT_THAT(format_findings(output),
              ElementsAre("2 apiVersion error", "8 apiVersion error", "14 kind error",
                          "16 apiVersion error", "18 apiVersion error"));
}

TEST_F(Validate, AppliesFieldValidationLevelAndUsesTheLastDuplicate) {
  const std::string in_json = R"({"apiVersion": "example.com/v1", "kind": "Widget",
    "metadata": {"name": "a"},



    "spec": {"size": 10,
      "size": 2,
      "typo": 1}})";
  for (const std::string& text : {format_widget("size: 10\n  size: 2\n  typo: 1"), in_json}) {
    const auto validate_at_level = [&](const char* level) {
      return run_validate(text, {"-o", "json", "--field-validation", level});
    };
    EXPECT_THAT(format_findings(validate_at_level("strict")),
                ElementsAre("7 spec.size error", "8 spec.typo error"));
    EXPECT_THAT(format_findings(validate_at_level("warn")),
                ElementsAre("7 spec.size warning", "8 spec.typo warning"));
    EXPECT_EQ(validate_at_level("warn").code, 0);
    EXPECT_THAT(format_findings(validate_at_level("ignore")), IsEmpty());
  }
}

TEST_F(Validate, DetectsAMissingDocumentSeparator) {
  EXPECT_THAT(
      format_findings(run_validate(format_widget("size: 1") + "apiVersion: v1\nkind: Pod\n")),
      ElementsAre("8 kind error"));
}

TEST_F(Validate, PairsUpdatesByNamespaceAndNameAcrossVersions) {
  const std::string old =
      files_.write_file("old.yaml", format_widget("size: 10", "name: a, namespace: default", "v2") +
                                        format_widget("color: blue", "name: b, namespace: x"));
  const ProgramOutput output =
      run_validate(format_widget("size: 10") + format_widget("size: 1", "name: b, namespace: x") +
                       format_widget("size: 10", "name: a, namespace: x"),
                   {"-o", "json", "--old", old});
  EXPECT_THAT(format_findings(output), ElementsAre("11 spec.color error", "18 spec.size error"));
  EXPECT_EQ(output.parse_stdout()["summary"]["updates"], 2);
}

TEST_F(Validate, CrdsInTheInputAreValidatedAndApplyToEarlierObjects) {
  const std::string text = format_widget("size: 5") + "---\n" +
                           to_yaml(make_widget_crd("size: {type: integer, maximum: 3}"));
  EXPECT_THAT(format_findings(run_validate(text)), ElementsAre("6 spec.size error"));
  const ProgramOutput without_crds_flag = run_program({kCrdsmith, "validate", "-f", "-"}, {}, text);
  EXPECT_THAT(without_crds_flag.out, HasSubstr("2 objects: 1 valid, 1 invalid"));
  const ProgramOutput invalid =
      run_program({kCrdsmith, "validate", "-f", "-"}, {}, to_yaml(make_widget_crd("size: {}")));
  EXPECT_EQ(invalid.code, 1);
  EXPECT_THAT(invalid.out, HasSubstr("properties[size].type: Required value"));
}

TEST_F(Validate, ARefusedCrdFailsOnlyTheObjectsThatNeedIt) {
  files_.write_file("crds/gizmo.yaml", to_yaml(make_widget_crd("size: {}", "Gizmo")));
  EXPECT_EQ(run_validate(format_widget("size: 1")).code, 0);
  const ProgramOutput output =
      run_validate(replace_all(format_widget("size: 1"), "Widget", "Gizmo"));
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.out,
              HasSubstr("would refuse its CRD: " + files_.get_path("crds/gizmo.yaml:")));
}

TEST_F(Validate, FindsACrdInEachSerialization) {
  const std::string plain = to_yaml(make_widget_crd());
  const std::string other = to_yaml(make_widget_crd(kFields, "Gizmo"));
  Value misleading_crd = make_widget_crd();
  misleading_crd.ensure("metadata").ensure("annotations").ensure("a") =
      "versions:\n  x\nspec:\n  group: b.org\n  names:\n    kind: B\n";
  for (const std::string& text : std::vector<std::string>{
           to_json(make_widget_crd()),
           to_yaml(misleading_crd),
           replace_all(
               replace_all(plain, "\nmetadata:\n", "\nmetadata:\n  namespace: &g example.com\n"),
               "group: example.com", "group: *g"),
           fmt::format("{}---\n{}", other, plain),
           fmt::format("# note\n---\n{}---\n{}", plain, other),
           "\uFEFF" + replace_all(plain, "\n", "\r\n"),
           replace_all(plain, "  group: example.com\n", "") + "  group: example.com\n",
           to_yaml(Value::map({{"kind", "List"}, {"items", Value::list({make_widget_crd()})}})),
       }) {
    files_.write_file("crds/widget.yaml", text);
    EXPECT_THAT(format_findings(run_validate(format_widget("size: 10"))),
                ElementsAre("6 spec.size error"))
        << text;
  }
}

TEST_F(Validate, KeepsTheInputsOrderAndLinesOverManyBatches) {
  std::string text;
  std::vector<std::string> expected;
  for (int i = 0; i < 15'000; ++i) {
    text += format_widget(i % 7 == 0 ? "size: 10" : "size: 1");
    if (i % 7 == 0) expected.push_back(fmt::format("{} spec.size error", 6 * i + 6));
  }
  EXPECT_EQ(format_findings(run_validate(text)), expected);
}

TEST_F(Validate, ReportsTheLinesOfALargeList) {
  std::string text = "apiVersion: v1\nitems:\n";
  std::vector<std::string> expected;
  for (int i = 0; i < 300; ++i) {
    const std::string item = format_widget(fmt::format("size: {}", i % 7 == 0 ? 10 : 1)).substr(4);
    text += "- " + replace_all(item, "\n", "\n  ") + "# " + std::string(5000, 'x') + "\n";
    if (i % 7 == 0) expected.push_back(fmt::format("{} spec.size error", (6 * i) + 7));
  }
  EXPECT_EQ(format_findings(run_validate(text + "kind: List\n")), expected);
}

TEST_F(Validate, WarnsOfTextThatKubectlIgnores) {
  const ProgramOutput output =
      run_validate(format_widget("size: 1") + "...\n" + format_widget("size: 10").substr(4));
  EXPECT_EQ(output.code, 0);
  EXPECT_THAT(format_findings(output), ElementsAre("7  warning"));
}

TEST_F(Validate, PrintsStoredObjectsOnlyIfAllAreValid) {
  const ProgramOutput output =
      run_validate(format_widget("typo: 1"), {"--print-stored", "--field-validation", "warn"});
  EXPECT_EQ(from_yaml(output.out)["spec"], from_yaml("{color: red}"));
  EXPECT_THAT(output.err, HasSubstr("warning: Widget a: unknown field \"spec.typo\""));
  EXPECT_EQ(
      run_validate(format_widget("size: 1") + format_widget("size: 10"), {"--print-stored"}).out,
      "");
}

TEST_F(Validate, EscapesInputTextInEachFormat) {
  const std::string file =
      files_.write_file("a b,c.yaml", format_widget(R"("<&\n::x%\e[a](b){0}": 1)"));
  const auto validate_with_format = [&](const char* format) {
    return run_program({kCrdsmith, "-o", format, "validate", "--crds", crd_, "-f", file});
  };
  EXPECT_THAT(validate_with_format("text").out,
              HasSubstr(R"(unknown field "spec.<&\n::x%\x1b[a](b){0}")"));
  EXPECT_THAT(validate_with_format("github").out,
              HasSubstr(R"(a b%2Cc.yaml,line=6,col=3,title=FieldUnknown::Widget a: unknown field )"
                        R"("spec.<&\n::x%25\x1b[a](b){0}")"));
  EXPECT_THAT(validate_with_format("junit").out,
              HasSubstr(R"(<failure message="unknown field &quot;spec.&lt;&amp;\n::x%\x1b[a])"));
  const Value result =
      validate_with_format("sarif").parse_stdout()["runs"].items()[0]["results"].items()[0];
  EXPECT_THAT(result["message"]["text"].text(), HasSubstr(R"([a\](b){{0}})"));
  const Value& location = result["locations"].items()[0]["physicalLocation"];
  EXPECT_THAT(location["artifactLocation"]["uri"].text(), HasSubstr("/a%20b%2Cc.yaml"));
  EXPECT_EQ(location["region"]["startLine"], 6);
}

TEST_F(Validate, InvalidInputPrintsNoPartialReport) {
  const auto expect_error = [](const ProgramOutput& output, const char* text) {
    EXPECT_EQ(output.code, 2);
    EXPECT_THAT(output.err, HasSubstr(text));
    EXPECT_THAT(output.out, Not(HasSubstr("Widget a")));
  };
  expect_error(run_validate(""), "no object in -");
  expect_error(run_validate(format_widget("size: 10") + "---\na: b: c", {}),
               "<stdin>:8:5: invalid YAML");
  expect_error(run_validate(format_widget("size: 1"), {"--old", "-"}), "only one of");
  expect_error(run_program({kCrdsmith, "validate", "-f", "-"}, {}, format_widget("size: 1")),
               "no --crds");
  expect_error(run_program({kCrdsmith, "-o", "sarif", "status"}), "status cannot print sarif");
  files_.write_file("crds/duplicate.yaml", to_yaml(make_widget_crd("size: {type: string}")));
  expect_error(run_validate(format_widget("size: 1")), "has another definition at");
}

}  // namespace
}  // namespace crdsmith::testing
