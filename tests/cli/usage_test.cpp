#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "support/cluster/widgets.hpp"

// No cluster is configured, so each error here is detected before any connection.
namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class Usage : public ::testing::Test {
 protected:
  // Returns standard error, with the temporary directory removed from paths.
  std::string get_usage_error(std::vector<std::string> arguments,
                              std::string_view input = {}) const {
    arguments.insert(arguments.begin(), kCrdsmith);
    ProgramOutput output = run_program(std::move(arguments), {}, input);
    EXPECT_EQ(output.code, 2) << output;
    EXPECT_EQ(output.out, "");
    for (std::size_t index = 0;
         (index = output.err.find(files_.get_path())) != std::string::npos;) {
      output.err.erase(index, files_.get_path().size());
    }
    return output.err;
  }

  std::string get_set_file_error(std::string_view groups,
                                 const std::vector<std::string>& extra_arguments = {}) const {
    std::vector<std::string> arguments = {
        "apply", "-f", "-", "--set",
        files_.write_file("set.yaml",
                          "apiVersion: crdsmith/v1\nkind: Set\ngroups:\n" + std::string(groups))};
    arguments.append_range(extra_arguments);
    return get_usage_error(arguments, crd_);
  }

  TemporaryDirectory files_;
  std::string crd_ = to_json(make_crd("example.com", "Widget", {{"v1"}}, "v1"));
};

TEST_F(Usage, AnEmptyValueAfterAnEqualsSignDoesNotConsumeTheNextArgument) {
  EXPECT_THAT(get_usage_error({"validate", "--context=", "-f", "absent.yaml"}),
              HasSubstr("absent.yaml: No such file"));
}

TEST_F(Usage, InvalidArguments) {
  EXPECT_EQ(get_usage_error({"migrat"}),
            "error: there is no command migrat\n  did you mean migrate?\n");
  EXPECT_EQ(get_usage_error({"migrate"}),
            "error: no CRD is named\n  pass CRD names, -l SELECTOR or --all\n");
  EXPECT_EQ(get_usage_error({"apply"}),
            "error: --filename is required\n  see crdsmith apply --help\n");
  EXPECT_THAT(get_usage_error({"apply", "-f", "-", "--timeout", "soon"}),
              HasSubstr("not a duration"));
  EXPECT_THAT(get_usage_error({"apply", "-f", "-", "--label", "a"}),
              HasSubstr("a is not KEY=VALUE"));
  EXPECT_THAT(get_usage_error({"apply", "-f", "-", "--helm-release", "a"}),
              HasSubstr("not NAMESPACE/NAME"));
  EXPECT_THAT(get_usage_error({"apply", "-f", "-", "--allow-loss", "a["}),
              HasSubstr("--allow-loss: a[ is not a path"));
  EXPECT_THAT(get_usage_error({"migrate", "a", "--all"}), HasSubstr("excludes"));
  EXPECT_THAT(get_usage_error({"migrate", "-l", ""}), HasSubstr("no CRD is named"));
}

TEST_F(Usage, ADuplicateCrdIsReportedWithBothLocations) {
  files_.write_file("a.json", crd_);
  files_.write_file("b.yaml", "# the same again\n---\n" + crd_);
  EXPECT_EQ(get_usage_error({"apply", "-f", files_.get_path()}),
            "error: b.yaml:3:1: widgets.example.com is already defined at a.json:1:2\n"
            "  remove one of the two\n");
}

TEST_F(Usage, OnlyMustNameACrdOfTheInput) {
  EXPECT_EQ(
      get_usage_error({"upgrade", "-f", "-", "--only", "widgets"}, crd_),
      "error: --only widgets: the input has no such CRD\n  did you mean widgets.example.com?\n");
}

TEST_F(Usage, InputWithoutAUsableCrd) {
  EXPECT_THAT(get_usage_error({"apply", "-f", "-"}, "kind: Pod"),
              HasSubstr("no CRD in - (1 document of other kinds)"));
  EXPECT_THAT(
      get_usage_error({"apply", "-f", "-"},
                      "{kind: CustomResourceDefinition, apiVersion: apiextensions.k8s.io/v1beta1}"),
      HasSubstr("convert it to apiextensions.k8s.io/v1"));
}

TEST_F(Usage, ErrorsInASetFile) {
  EXPECT_EQ(get_set_file_error("- {name: a, crds: ['*'], lables: {}}"),
            "error: set.yaml:4:26: unknown key lables\n  did you mean labels?\n");
  EXPECT_THAT(get_set_file_error("- {name: a, crds: ['*'], labels: {a: true}}"),
              HasSubstr("put it in quotes"));
  EXPECT_THAT(get_set_file_error("- {name: a, crds: [gadgets.other.org]}"),
              HasSubstr("group a needs gadgets.other.org, which is not in the input"));
  EXPECT_THAT(
      get_set_file_error("- {name: a, crds: ['*'], features: [backup]}", {"--feature", "bakup"}),
      HasSubstr("did you mean backup?"));
  EXPECT_THAT(
      get_set_file_error(
          "- {name: a, crds: ['*'], labels: {k: one}}\n- {name: b, crds: ['*'], labels: {k: two}}"),
      HasSubstr(
          "group b sets k of widgets.example.com to \"two\", but an earlier group to \"one\""));
}

TEST_F(Usage, EscapesControlCharactersFromInput) {
  EXPECT_THAT(
      get_usage_error({"apply", "-f", "-", "--only", "é\"\x1b[2J\n::error::\xc2\x9b"}, crd_),
      HasSubstr(R"(--only é"\x1b[2J\n::error::\x9b: )"));
}

TEST_F(Usage, PrintsErrorsAsJson) {
  const ProgramOutput output = run_program({kCrdsmith, "-o", "json", "status"});
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.parse_stdout()["error"]["message"].text(), HasSubstr("no cluster is chosen"));
}

}  // namespace
}  // namespace crdsmith::testing
