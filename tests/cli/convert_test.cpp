#include <gmock/gmock.h>

#include "encoding/yaml/yaml_writer.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class ConvertCommand : public ::testing::Test {
 protected:
  ProgramOutput run_convert(const std::vector<std::string>& flags) {
    std::vector<std::string> arguments = {kCrdsmith, "convert", "--rules", rules_, "--crds", crd_};
    arguments.append_range(flags);
    return run_program(arguments);
  }

  static std::string format_manifest(const std::string& version, const std::string& spec) {
    return "apiVersion: example.com/" + version + "\nkind: Gadget\nmetadata:\n  name: g\nspec:\n" +
           spec;
  }

  TemporaryDirectory files_;
  std::string rules_ =
      files_.write_file("rules.yaml", format_conversion_rules_file(get_all_step_versions()));
  std::string crd_ =
      files_.write_file("crd.yaml", to_yaml(make_versioned_crd(get_all_step_specs())));
};

TEST_F(ConvertCommand, InPlaceKeepsComments) {
  const std::string file =
      files_.write_file("g.yaml", format_manifest("v1", "  # Where.\n  port: '80' # For now.\n"));
  EXPECT_EQ(run_convert({"-f", file, "--to", "v2", "--check"}).code, 1);
  EXPECT_EQ(run_convert({"-f", file, "--to", "v2", "--in-place"}).code, 0);
  EXPECT_EQ(value_or_throw(read_file(file)),
            format_manifest("v2", "  # Where.\n  port: 80 # For now.\n"));
  EXPECT_EQ(run_convert({"-f", file, "--to", "v2", "--check"}).code, 0);
}

TEST_F(ConvertCommand, CommentsMoveWithValuesThatChangeType) {
  const std::string file = files_.write_file("g.yaml", format_manifest("v1", R"(  # One.
  tag: a # Two.
  env: # Three.
  # Four.
  - name: a # Five.
    text: b # Six.
  - name: c
    # Seven.
    text: d e # Eight.
)"));
  EXPECT_EQ(run_convert({"-f", file, "--to", "v2", "--in-place"}).code, 0);
  EXPECT_EQ(value_or_throw(read_file(file)), format_manifest("v2", R"(  # One.
  tags:
  - a # Two.
  env: # Three.
    # Four.
    a: # Five.
      text: b # Six.
    c:
      # Seven.
      text: d e # Eight.
)"));
}

TEST_F(ConvertCommand, ReportsUseOfTheKeptAnnotation) {
  const std::string original = format_manifest("v1", "  old: 1\n");
  const ProgramOutput converted_output =
      run_convert({"-f", files_.write_file("g.yaml", original), "--to", "v3"});
  EXPECT_THAT(converted_output.err,
              HasSubstr("values that v3 cannot represent are in the annotation crdsmith/kept"));
  EXPECT_EQ(run_convert({"-f", files_.write_file("v3.yaml", converted_output.out), "--to", "v1",
                         "-o", "json"})
                .parse_stdout(),
            from_yaml(original));
}

TEST_F(ConvertCommand, InPlaceIgnoresOrderAndNumberFormat) {
  const std::string file = files_.write_file(
      "g.yaml", format_manifest("v1", "  port: '080'\n  mode: B\n  env: [{name: z}, {name: c}]\n"));
  const ProgramOutput output = run_convert({"-f", file, "--to", "v2", "--in-place"});
  EXPECT_EQ(output.code, 0) << output;
  EXPECT_EQ(from_yaml(value_or_throw(read_file(file))),
            from_yaml(format_manifest("v2", "  port: 80\n  mode: X\n  env: {c: {}, z: {}}\n")));
}

TEST_F(ConvertCommand, InPlaceDropsAValueOnlyWhenAllowed) {
  const std::string original =
      format_manifest("v1", "  env: [{text: t}, {name: z, secret: true}, {name: c}]\n  old: 1\n");
  const std::string file = files_.write_file("g.yaml", original);
  const ProgramOutput refusal = run_convert({"-f", file, "--to", "v2", "--in-place"});
  EXPECT_EQ(refusal.code, 1);
  EXPECT_THAT(refusal.err,
              HasSubstr("v2 cannot represent spec.env[0], spec.env[1].secret, spec.old"));
  EXPECT_EQ(value_or_throw(read_file(file)), original);
  EXPECT_EQ(run_convert({"-f", file, "--to", "v2", "--in-place", "--allow-data-loss"}).code, 0);
  EXPECT_EQ(from_yaml(value_or_throw(read_file(file))),
            from_yaml(format_manifest("v2", "  env: {c: {}, z: {}}\n")));
}

TEST_F(ConvertCommand, InPlaceCountsPreservedValuesAsDataLoss) {
  const ProgramOutput converted_output = run_convert(
      {"-f", files_.write_file("g.yaml", format_manifest("v1", "  old: 1\n")), "--to", "v2"});
  EXPECT_THAT(
      run_convert({"-f", files_.write_file("g.yaml", converted_output.out), "--to", "v3", "-i"})
          .err,
      HasSubstr("v3 cannot represent spec.old of v1"));
}

TEST_F(ConvertCommand, AMovedValueIsNotDataLoss) {
  files_.write_file(
      "crd.yaml",
      to_yaml(make_versioned_crd(
          {"{names: [string], refs: [{name: string}], old: string}", "{refs: [{name: string}]}"})));
  files_.write_file("rules.yaml", format_conversion_rules_file(
                                      format_version_edge(R"([remove: {path: spec.old}, cel: {
      from: [spec.names, spec.refs], to: spec.refs, backward: "{'refs': self}",
      forward: "has(self.names) ? dyn(self.names.filter(x, x != 'skip').map(x, {'name': x})) : self.refs"}])")));
  const auto convert_spec = [&](const std::string& spec) {
    return run_convert(
        {"-f", files_.write_file("g.yaml", format_manifest("v1", spec)), "--to", "v2", "-i"});
  };
  EXPECT_EQ(convert_spec("  names: [x, z]\n").code, 0);
  EXPECT_EQ(from_yaml(value_or_throw(read_file(files_.get_path("g.yaml"))))["spec"],
            from_yaml("refs: [name: x, name: z]"));

  EXPECT_THAT(convert_spec("  names: [x, skip]\n").err,
              HasSubstr("v2 cannot represent spec.names\n"));
  EXPECT_THAT(convert_spec("  names: [x]\n  refs: [name: z]\n").err,
              HasSubstr("v2 cannot represent spec.refs[0].name\n"));
  // An equal value in another field does not count as a move.
  EXPECT_THAT(convert_spec("  names: [x]\n  old: x\n").err,
              HasSubstr("v2 cannot represent spec.old\n"));
}

class ConvertValidation : public ConvertCommand {
 protected:
  ConvertValidation() {
    files_.write_file("crd.yaml",
                      to_yaml(make_versioned_crd(
                          {"{mode: string, host: string, size: integer}",
                           R"({mode: {is: {type: string, enum: [New]}}, host: string, size: integer,
             is: {required: [host], x-kubernetes-validations: [rule: self.host != 'none']}})"})));
    files_.write_file("rules.yaml", format_conversion_rules_file(format_version_edge("[]")));
  }

  ProgramOutput convert_spec(const std::string& path, const std::string& spec,
                             const std::vector<std::string>& flags) {
    std::vector<std::string> arguments = {
        "-f", files_.write_file(path, format_manifest("v1", spec)), "--to", "v2"};
    arguments.append_range(flags);
    return run_convert(arguments);
  }
};

TEST_F(ConvertValidation, RefusesAnInvalidResultInEachMode) {
  for (const std::vector<std::string>& flags :
       {std::vector<std::string>{"-i"}, std::vector<std::string>{"--check"},
        std::vector<std::string>{}}) {
    const ProgramOutput output = convert_spec("g.yaml", "  mode: Old\n", flags);
    EXPECT_EQ(output.code, 1);
    EXPECT_EQ(output.out, "");
    EXPECT_THAT(output.err, HasSubstr("g.yaml:1:1: Gadget g: the result is invalid in v2: "));
    EXPECT_THAT(output.err, HasSubstr("spec.mode: Unsupported value: \"Old\""));
    EXPECT_THAT(output.err, HasSubstr("spec.host: Required value"));
    EXPECT_EQ(value_or_throw(read_file(files_.get_path("g.yaml"))),
              format_manifest("v1", "  mode: Old\n"));
  }
  EXPECT_THAT(convert_spec("g.yaml", "  host: none\n", {"-i"}).err, HasSubstr("failed rule"));
  EXPECT_THAT(convert_spec("g.yaml", "  host: 1\n", {"-i"}).err, HasSubstr("invalid in v1 too"));
  EXPECT_EQ(convert_spec("g.yaml", "  mode: Old\n", {"-i", "--allow-invalid"}).code, 0);
}

TEST_F(ConvertValidation, DoesNotValidatePlaceholders) {
  EXPECT_EQ(convert_spec("g.yaml", "  host: h\n  size: ${SIZE}\n", {"-i"}).code, 0);
  EXPECT_EQ(convert_spec("g.yaml", "  host: h\n  mode: {{ .Values.mode }}\n", {"-i"}).code, 0);
  EXPECT_EQ(
      convert_spec("g.yaml", "  size: 1\n  {{- toYaml .Values.x | nindent 2 }}\n", {"-i"}).code, 0);
}

TEST_F(ConvertValidation, ValidatesEachBranchOfATemplate) {
  const ProgramOutput output = convert_spec(
      "g.yaml", "  size: {{ .Values.n }}\n  {{- if .Values.h }}\n  host: h\n  {{- end }}\n",
      {"-i"});
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.err, HasSubstr("g.yaml: when the condition at line 7 is false: the result is "
                                    "invalid in v2: spec.host: Required value\n"));
}

TEST_F(ConvertCommand, NoObjectIsBadInput) {
  const std::string file = files_.write_file("empty.yaml", "---\n# Nothing.\n");
  const ProgramOutput output = run_convert({"-f", file, "--to", "v2"});
  EXPECT_EQ(output.code, 2);
  EXPECT_EQ(output.out, "");
  EXPECT_EQ(run_convert({"-f", file, "--to", "v2", "--in-place"}).code, 2);
}

TEST_F(ConvertCommand, ServeAcceptsOneCrdFromTwoInputs) {
  const std::string missing = files_.get_path("missing.crt");
  const ProgramOutput output =
      run_program({kCrdsmith, "serve", "--rules", rules_, "--crds", crd_, "--crds", crd_, "--port",
                   "0", "--tls-cert", missing, "--tls-key", missing});
  EXPECT_THAT(output.err, HasSubstr("missing.crt"));
}

TEST_F(ConvertCommand, AFailureChangesNoFile) {
  const std::string valid_file =
      files_.write_file("in/a.yaml", format_manifest("v1", "  host: a\n"));
  files_.write_file("in/b.yaml", format_manifest("v7", "  host: a\n"));
  const ProgramOutput output =
      run_convert({"-f", files_.get_path("in"), "--to", "v2", "--in-place"});
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.err, HasSubstr("b.yaml:1:1: Gadget g: gadgets.example.com has no version v7"));
  EXPECT_EQ(value_or_throw(read_file(valid_file)), format_manifest("v1", "  host: a\n"));
}

TEST_F(ConvertCommand, SelfTestPrintsTheSmallestFailure) {
  const ProgramOutput passing = run_convert({"--self-test", "--count", "20", "-o", "json"});
  EXPECT_EQ(passing.code, 0) << passing;
  EXPECT_EQ(passing.parse_stdout()["trips"].items().size(), 6);

  files_.write_file("rules.yaml", format_conversion_rules_file(
                                      replace_all(get_all_step_versions(), ", C: Z", "")));
  const ProgramOutput failing = run_convert({"--self-test", "--count", "40"});
  EXPECT_EQ(failing.code, 1);
  EXPECT_THAT(failing.out, HasSubstr("  spec:\n    mode: C\n"));
}

}  // namespace
}  // namespace crdsmith::testing
