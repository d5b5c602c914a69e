#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "support/cluster/widgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

class CheckCommand : public ::testing::Test {
 protected:
  std::string write_crd(const std::string& name, const std::string& fields) const {
    return files_.write_file(name,
                             to_yaml(make_crd("example.com", "Widget", {{"v1", fields}}, "v1")));
  }
  ProgramOutput run_check(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"env", "-C", files_.get_path(), kCrdsmith, "check"});
    return run_program(std::move(arguments));
  }

  TemporaryDirectory files_;
  std::string old_ =
      write_crd("old.yaml", "size: {type: integer, maximum: 9}, count: {type: string}");
  std::string new_ =
      write_crd("new.yaml", "size: {type: integer, maximum: 5}, total: {type: string}");
};

TEST_F(CheckCommand, PrintsEachFindingWithItsWitnessAndObjects) {
  files_.write_file(
      "objects.yaml",
      "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: big}\nspec: {size: 7}\n---\n"
      "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: small}\nspec: {size: 1}\n");
  const ProgramOutput output = run_check({"--objects", "objects.yaml", old_, new_});
  EXPECT_EQ(output.code, 1);
  EXPECT_EQ(output.out, R"(widgets.example.com
  prunes v1 spec.count: the field is removed (0 objects)
    witness: {"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","namespace":"default"},"spec":{"count":"a"}}
    rule: {"rename":{"from":"spec.count","to":"spec.total"}}
  rejects v1 spec.size: the maximum changes from 9 to 5 (1 object: big at objects.yaml:1:1)
    witness: {"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"a","namespace":"default"},"spec":{"size":6}}
2 findings in 1 CRD: 1 rejects, 1 prunes.
)");
}

TEST_F(CheckCommand, TheSuggestedRuleResolvesTheFinding) {
  const Value rule =
      run_check({old_, new_, "-o", "json"}).parse_stdout()["findings"].items()[0]["rule"];
  const std::string rules = files_.write_file(
      "rules.yaml", "{apiVersion: crdsmith/v1, kind: Rules, crd: widgets.example.com, fields: [" +
                        to_json(rule) + "]}");
  EXPECT_THAT(run_check({"--rules", rules, old_, new_}).out,
              HasSubstr("1 finding in 1 CRD: 1 rejects."));
}

TEST_F(CheckCommand, FailsOnTheSelectedClasses) {
  EXPECT_EQ(run_check({old_, old_}).code, 0);
  EXPECT_EQ(run_check({"--fail-on", "api,changes", old_, new_}).code, 0);
  EXPECT_EQ(run_check({"--fail-on", "api,prunes", old_, new_}).code, 1);
  EXPECT_EQ(run_check({"--fail-on", "reject", old_, new_}).code, 2);
  const std::string more =
      write_crd("more.yaml",
                "size: {type: integer}, count: {type: string}, mode: {type: string, default: a}");
  EXPECT_EQ(run_check({old_, more}).code, 0);
  EXPECT_EQ(run_check({old_, more, "--fail-on", "harmless"}).code, 1);
}

TEST_F(CheckCommand, ABaselineAcceptsOnlyWhatItLists) {
  EXPECT_EQ(run_check({old_, new_, "--baseline", "known.json"}).code, 2);
  EXPECT_EQ(run_check({old_, new_, "--baseline", "known.json", "--update-baseline"}).code, 0);
  EXPECT_THAT(run_check({old_, new_, "--baseline", "known.json", "-o", "json"})
                  .parse_stdout()["findings"]
                  .items(),
              IsEmpty());
  const ProgramOutput stricter =
      run_check({old_, write_crd("worse.yaml", "size: {type: integer, maximum: 4}"), "--baseline",
                 "known.json"});
  EXPECT_EQ(stricter.code, 1);
  EXPECT_THAT(stricter.out, HasSubstr("1 rejects, and 1 that the baseline accepts"));
  EXPECT_THAT(stricter.err, HasSubstr("1 entry that nothing matches"));
}

TEST_F(CheckCommand, RejectsAMistypedKeywordAndDoesNotOverwriteANonBaselineFile) {
  EXPECT_THAT(run_check({old_, write_crd("text.yaml", "size: {type: integer, maximum: '5'}")}).err,
              HasSubstr("maximum"));
  EXPECT_EQ(run_check({old_, write_crd("int.yaml", "size: {type: int}")}).code, 2);
  const std::string before = value_or_throw(read_file(old_));
  EXPECT_EQ(run_check({old_, new_, "--baseline", old_, "--update-baseline"}).code, 2);
  EXPECT_EQ(value_or_throw(read_file(old_)), before);
}

TEST_F(CheckCommand, FailsForACrdThatTheServerWouldRefuse) {
  const std::string fields =
      "size: {type: integer}, count: {type: string}, "
      "added: {type: integer, x-kubernetes-validations: [{rule: self.nope > 1}]}";
  const std::string invalid = write_crd("invalid.yaml", fields);
  const ProgramOutput output = run_check({old_, invalid});
  EXPECT_EQ(output.code, 1);
  EXPECT_THAT(output.out, HasSubstr("api the API server would refuse the new CRD: "));
  EXPECT_THAT(output.out, HasSubstr("compilation failed"));
  // An update is not rejected for validation errors that the old CRD already has.
  EXPECT_EQ(run_check({invalid, write_crd("next.yaml", fields + ", other: {type: string}")}).code,
            0);
}

TEST_F(CheckCommand, CountsEveryObjectThatTheNewCrdRefuses) {
  std::string objects;
  for (const char* object : {"v1, metadata: {name: small}, spec: {size: 1}",
                             "v1, metadata: {name: medium}, spec: {size: 7}",
                             "v1, metadata: {name: large}, spec: {size: 20}",
                             "v2, metadata: {name: added}, spec: {size: 7}"})
    objects += std::string("---\n{kind: Widget, apiVersion: example.com/") + object + "}\n";
  files_.write_file("objects.yaml", objects);
  const std::string next = files_.write_file(
      "next.yaml",
      to_yaml(make_crd("example.com", "Widget",
                       {{"v1", "size: {type: integer, maximum: 9}, count: {type: string}"},
                        {"v2", "size: {type: integer, maximum: 5}, count: {type: string}"}},
                       "v1")));
  EXPECT_EQ(run_check({old_, next}).code, 0);
  const ProgramOutput output = run_check({old_, next, "--objects", "objects.yaml"});
  EXPECT_EQ(output.code, 1);
  EXPECT_EQ(output.out, R"(widgets.example.com
  rejects (harmless) v1: the new CRD refuses these objects, as the old one does (1 object: large at objects.yaml:6:1)
  rejects v2: the new CRD refuses these objects (1 object: added at objects.yaml:8:1)
  rejects v1: the new version v2 refuses these objects (2 objects: medium at objects.yaml:4:1, large at objects.yaml:6:1)
3 findings in 1 CRD: 2 rejects, 1 rejects (harmless).
)");
}

TEST_F(CheckCommand, ReadsCrdsFromAGitRevision) {
  const auto git = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {"git", "-C", files_.get_path(), "-c", "user.name=a", "-c",
                                         "user.email=a@example.com"});
    run_program_or_throw(std::move(arguments));
  };
  write_crd("my crds/é.yaml", "size: {type: integer}");
  for (const char* name : {"my crds/a.yaml", "my crds/b.yaml"})
    files_.write_file(name, "kind: Kustomization\n");
  files_.write_file("my crds/README.md", "{{");
  git({"init", "-q"});
  git({"add", "."});
  git({"commit", "-qm", "First"});
  EXPECT_EQ(run_check({"git:HEAD:my crds", "my crds"}).code, 0);
  write_crd("my crds/é.yaml", "size: {type: string}");
  EXPECT_THAT(run_check({"git:HEAD:my crds/é.yaml", "my crds"}).out,
              HasSubstr("the type changes from integer to string"));
  for (const char* source :
       {"git:HEAD:nowhere", "git:nothing:my crds", "git:HEAD", "git:--help:my crds"}) {
    EXPECT_EQ(run_check({source, "my crds"}).code, 2) << source;
  }
}

TEST_F(CheckCommand, EscapesMarkdownAndLocatesSarifResults) {
  const std::string before =
      write_crd("a.yaml", "mode: {type: string, enum: [a, \"`<b>@all\\n# x\"]}");
  const std::string after = write_crd("b.yaml", "mode: {type: string, enum: [a]}");
  EXPECT_THAT(run_check({before, after, "-o", "markdown"}).out,
              HasSubstr("- **rejects** `` v1 spec.mode: the enum loses \"`<b>@all\\n# x\" ``\n"));
  const Value result = run_check({before, "b.yaml", "-o", "sarif"})
                           .parse_stdout()["runs"]
                           .items()[0]["results"]
                           .items()[0];
  const Value& location = result["locations"].items()[0]["physicalLocation"];
  EXPECT_EQ(location["artifactLocation"]["uri"], "b.yaml");
  EXPECT_EQ(strip_whitespace(split_nonempty_parts(value_or_throw(read_file(after)), '\n')
                                 .at(location["region"]["startLine"].integer() - 1)),
            "mode:");
}

}  // namespace
}  // namespace crdsmith::testing
