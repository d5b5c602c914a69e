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
using ::testing::Not;

constexpr const char* kInt32Size = "size: {type: integer, format: int32}";
constexpr const char* kInt64Size = "size: {type: integer, format: int64}";
constexpr const char* kCostlyRule =
    "names: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: \"self.all(x, "
    "x.matches('^[a-z]+$'))\"}]}";

class KubernetesVersionFlag : public ::testing::Test {
 protected:
  void write_crd(const std::string& file, const std::vector<Version>& versions) const {
    files_.write_file(file,
                      to_yaml(make_crd("example.com", "Widget", versions, versions.back().name)));
  }

  void write_object(const std::string& spec, const std::string& file = "object.yaml") const {
    files_.write_file(
        file,
        "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: " + spec + "\n");
  }

  void write_rules(const std::string& members) const {
    files_.write_file(
        "rules.yaml",
        "{apiVersion: crdsmith/v1, kind: Rules, crd: widgets.example.com, " + members + "}");
  }

  // `arguments` are separated by spaces. An empty `release` omits the flag.
  ProgramOutput run_command_for_release(const std::string& arguments,
                                        const std::string& release = "") const {
    std::vector<std::string> command = {"env", "-C", files_.get_path(), kCrdsmith};
    command.append_range(split_nonempty_parts(arguments, ' '));
    if (!release.empty()) command.push_back("--kubernetes-version=" + release);
    return run_program(std::move(command));
  }

  // Expects the command `arguments` to succeed up to Kubernetes 1.35, and to exit with `exit_code`
  // on 1.36 and later.
  void expect_rejection_from_1_36(const std::string& arguments, int exit_code = 1) const {
    SCOPED_TRACE(arguments);
    const ProgramOutput old_output = run_command_for_release(arguments, "1.30-1.35");
    EXPECT_EQ(old_output.code, 0) << old_output.out << old_output.err;
    EXPECT_EQ(run_command_for_release(arguments, "1.36").code, exit_code);
    const ProgramOutput default_output = run_command_for_release(arguments);
    EXPECT_EQ(default_output.code, exit_code);
    EXPECT_THAT(default_output.out + default_output.err, Not(HasSubstr("[Kubernetes")));
    const ProgramOutput range_output = run_command_for_release(arguments, "1.34-1.38");
    EXPECT_EQ(range_output.code, exit_code);
    EXPECT_THAT(range_output.out + range_output.err, HasSubstr("[Kubernetes 1.36-1.38]"));
  }

  TemporaryDirectory files_;
};

TEST_F(KubernetesVersionFlag, RejectsUnsupportedValues) {
  for (const char* release : {"1.29", "1.99", "1.38-1.33", "latest", "1.30-"}) {
    const ProgramOutput output = run_command_for_release("validate -f crd.yaml", release);
    EXPECT_EQ(output.code, 2) << release;
    EXPECT_THAT(output.err, HasSubstr("--kubernetes-version: "));
  }
}

TEST_F(KubernetesVersionFlag, ValidateNamesTheReleasesInEveryFormat) {
  write_crd("crd.yaml", {{"v1", kInt32Size}});
  write_object("{size: 3000000000}");
  const std::string command = "validate --crds crd.yaml -f object.yaml -o ";
  for (const char* format : {"text", "junit", "sarif", "github"})
    expect_rejection_from_1_36(command + format);
  const Value report = run_command_for_release(command + "json", "1.33-1.38").parse_stdout();
  ASSERT_EQ(report["findings"].items().size(), 1);
  EXPECT_THAT(report["findings"].items()[0]["kubernetesVersions"].texts(),
              ElementsAre("1.36", "1.37", "1.38"));
  EXPECT_EQ(report["summary"]["invalid"], 1);
}

TEST_F(KubernetesVersionFlag, ARangeIsInvalidIfOnlyItsOldestReleaseRejects) {
  write_crd("crd.yaml",
            {{"v1", "price: {type: number, multipleOf: 0.01}, unit: {type: string, default: kg}"}});
  write_object("{price: 19.99}");
  const std::string command = "validate --crds crd.yaml -f object.yaml --print-stored";
  EXPECT_THAT(run_command_for_release(command, "1.37-1.38").out, HasSubstr("unit: kg"));
  const ProgramOutput output = run_command_for_release(command, "1.36-1.38");
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.err, HasSubstr("multiple of 0.01 [Kubernetes 1.36]"));
}

TEST_F(KubernetesVersionFlag, ValidateWarnsOfADeprecatedVersionInEveryFormat) {
  Value crd = make_crd("example.com", "Widget", {{"v1"}, {"v2"}}, "v2");
  crd.ensure("spec").ensure("versions").items()[0].ensure("deprecated") = true;
  files_.write_file("crd.yaml", to_yaml(crd));
  write_object("{size: 1}");
  const std::string command = "validate --crds crd.yaml -f object.yaml -o ";
  const std::string message = "example.com/v1 Widget is deprecated; use example.com/v2 Widget";
  for (const char* format : {"text", "json", "junit", "sarif", "github"}) {
    const ProgramOutput output = run_command_for_release(command + format);
    EXPECT_EQ(output.code, 0) << format;
    EXPECT_THAT(output.out, HasSubstr(message));
  }
  EXPECT_EQ(run_command_for_release(command + "text", "1.30-1.38").out,
            "object.yaml:1:1: warning: Widget a: " + message +
                " [Kubernetes 1.30-1.38]\n1 object: 1 valid, 0 invalid, 0 skipped; 1 warning\n");
}

TEST_F(KubernetesVersionFlag, ValidateWarnsOfUnsatisfiableSchemasAndUnrecognizedFormats) {
  write_crd("crd.yaml", {{"v1",
                          "size: {type: integer, format: int32, maximum: 4294967295}, color: "
                          "{type: string, format: colour}"}});
  const auto list_reasons = [&](const char* release) {
    const ProgramOutput output = run_command_for_release("validate -f crd.yaml -o json", release);
    EXPECT_EQ(output.code, 0);
    std::set<std::string> reasons;
    for (const Value report = output.parse_stdout();
         const Value& finding : report["findings"].items())
      reasons.insert(finding["severity"].text() + " " + finding["reason"].text());
    return reasons;
  };
  EXPECT_THAT(list_reasons("1.33"), ElementsAre());
  EXPECT_THAT(list_reasons("1.38"),
              ElementsAre("warning UnrecognizedFormat", "warning UnsatisfiableSchema"));
}

TEST_F(KubernetesVersionFlag, ValidateListsCosts) {
  write_crd("crd.yaml", {{"v1", kCostlyRule}});
  const ProgramOutput output = run_command_for_release("validate -f crd.yaml --cost -o json");
  EXPECT_EQ(output.code, 1);
  const Value report = output.parse_stdout();
  EXPECT_EQ(report["costs"].items().size(), 1);
  EXPECT_THAT(to_json(report["findings"]), HasSubstr(R"("keyword":"maxItems")"));
  EXPECT_THAT(run_command_for_release("validate -f crd.yaml --cost").out,
              HasSubstr("self.all(x, x.matches"));
  EXPECT_TRUE(
      run_command_for_release("validate -f crd.yaml -o json").parse_stdout()["costs"].is_null());
  EXPECT_EQ(run_command_for_release("validate -f crd.yaml --cost -o sarif").code, 2);
}

TEST_F(KubernetesVersionFlag, CheckNamesTheReleasesInEveryFormat) {
  write_crd("old.yaml", {{"v1", kInt64Size}});
  write_crd("new.yaml", {{"v1", kInt32Size}});
  for (const char* format : {"text", "markdown", "sarif", "github"})
    expect_rejection_from_1_36(fmt::format("check old.yaml new.yaml -o {}", format));
  write_object("{size: 3000000000}");
  const Value report =
      run_command_for_release("check old.yaml new.yaml --objects object.yaml -o json", "1.30-1.38")
          .parse_stdout();
  ASSERT_EQ(report["findings"].items().size(), 1);
  const Value& finding = report["findings"].items()[0];
  EXPECT_EQ(finding["message"], R"(the format changes from "int64" to "int32")");
  EXPECT_EQ(finding["witness"]["spec"]["size"], std::int64_t{1} << 31U);
  EXPECT_EQ(finding["objectCount"], 1);
  EXPECT_THAT(finding["kubernetesVersions"].texts(), ElementsAre("1.36", "1.37", "1.38"));
}

TEST_F(KubernetesVersionFlag, ABaselineMatchesOnEveryRelease) {
  write_crd("old.yaml", {{"v1", "size: {type: integer}, color: {type: string}"}});
  write_crd("default.yaml",
            {{"v1", "size: {type: integer}, color: {type: string, minLength: 2, default: a}"}});
  write_crd("rule.yaml", {{"v1",
                           "size: {type: integer, x-kubernetes-validations: [{rule: slef > 0}]}, "
                           "color: {type: string}"}});
  for (const char* file : {"default.yaml", "rule.yaml"}) {
    const std::string command = fmt::format("check old.yaml {} --baseline baseline.json", file);
    ASSERT_EQ(run_command_for_release(command + " --update-baseline", "1.34").code, 0);
    EXPECT_THAT(value_or_throw(read_file(files_.get_path("baseline.json"))),
                HasSubstr("would refuse"));
    for (const char* release : {"", "1.30", "1.30-1.38"}) {
      const ProgramOutput output = run_command_for_release(command, release);
      EXPECT_EQ(output.code, 0) << release << output.out;
      EXPECT_EQ(output.err, "");
    }
  }
}

TEST_F(KubernetesVersionFlag, CheckWaivesTheCostOfARuleOnlyInAnUnchangedSchema) {
  // The cost of the CEL validation rule exceeds the per-expression limit, but not the per-schema
  // limit.
  const auto make_fields = [](const char* description) {
    return fmt::format(
        "names: {{type: array, description: {}, maxItems: 1300, items: {{type: string, maxLength: "
        "10000}}, x-kubernetes-validations: [{{rule: \"self.all(x, x.matches('^[a-z]+$'))\"}}]}}",
        description);
  };
  write_crd("old.yaml", {{"v1", make_fields("a")}});
  write_crd("described.yaml", {{"v1", make_fields("b")}});
  write_crd("unchanged.yaml", {{"v0", "", false}, {"v1", make_fields("a")}});
  const ProgramOutput output = run_command_for_release("check old.yaml described.yaml");
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.out, HasSubstr("estimated rule cost exceeds budget"));
  EXPECT_THAT(output.out, HasSubstr("hint: "));
  EXPECT_EQ(run_command_for_release("check old.yaml unchanged.yaml").out,
            "No findings in 1 CRD.\n");
}

TEST_F(KubernetesVersionFlag, ConvertValidatesTheResult) {
  write_crd("crd.yaml", {{"v1", kInt64Size}, {"v2", "count: {type: integer, format: int32}"}});
  write_rules(
      "versions: [{from: v1, to: v2, steps: [{rename: {from: spec.size, to: spec.count}}]}]");
  write_object("{size: 3000000000}");
  expect_rejection_from_1_36("convert -f object.yaml --to v2 --crds crd.yaml --rules rules.yaml");
  expect_rejection_from_1_36(
      "convert --self-test --count 1 -f object.yaml --crds crd.yaml --rules rules.yaml");
}

TEST_F(KubernetesVersionFlag, ResolveValidatesTheDesiredSpec) {
  write_crd("crd.yaml", {{"v1", kInt32Size}});
  write_object("{size: 3000000000}");
  expect_rejection_from_1_36("resolve -f object.yaml --crds crd.yaml --controller operator");
}

TEST_F(KubernetesVersionFlag, DecorateValidatesTheSchema) {
  write_crd("crd.yaml", {{"v1", kInt32Size}});
  write_rules("fields: [{default: {path: spec.size, value: 3000000000}}]");
  expect_rejection_from_1_36("decorate -f crd.yaml --rules rules.yaml", 2);
}

}  // namespace
}  // namespace crdsmith::testing
