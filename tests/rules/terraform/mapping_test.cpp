#include <fmt/format.h>
#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "support/fixtures/gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class TerraformMapping : public ::testing::Test {
 protected:
  // Resolves an object whose parameters are at `spec.<parent>` and whose outputs are at
  // `status.<status_parent_>`. A user owns namePrefix.
  ProgramOutput run_resolve(const std::string& parent, const std::string& section,
                            const std::string& flag = "-ojson") const {
    const Value schema = from_yaml(fmt::format(R"(
type: object
properties:
  spec:
    type: object
    properties:
      deletionPolicy: {{type: string}}
      initProvider: {{type: object, properties: {{password: {{type: string}}}}}}
      {}:
        type: object
        properties:
          namePrefix: {{type: string}}
          fullName: {{type: string}}
          zone: {{type: string}}
          password: {{type: string, minLength: 7}}
  status: {{type: object, properties: {{{}: {{type: object, properties: {{arn: {{type: string}}}}}}}}}}
)",
                                               parent, status_parent_));
    Value object =
        make_gadget_object("{deletionPolicy: Orphan, initProvider: {password: hunter3}, " + parent +
                           ": {namePrefix: p}}");
    object.ensure("metadata").ensure("managedFields") =
        from_yaml("[{manager: user, operation: Apply, fieldsV1: {'f:spec': {'f:" + parent +
                  "': {'f:namePrefix': {}}}}}]");
    const std::string state = files_.write_file(
        "state.yaml",
        "{format_version: '1.0', values: {root_module: {resources: [{address: x.d, type: x, "
        "values: " +
            values_ + "}]}}}");
    const std::string dump = files_.write_file("sdk.yaml", R"(
ResourcesMap:
  x:
    Schema:
      name_prefix: {Optional: true, ConflictsWith: [full_name]}
      full_name: {Optional: true}
      zone: {Optional: true}
      other: {Optional: true}
      password: {Optional: true, Sensitive: true}
      arn: {Computed: true}
)");
    return run_program(
        {kCrdsmith, "resolve", "-f", "-", "--live", state, "--terraform-schema", dump, "--rules",
         files_.write_file("rules.yaml", format_field_rules_file(section)), "--controller=c", flag,
         "--crds", files_.write_file("crd.json", to_json(make_gadget_crd(schema)))},
        {}, to_json(object));
  }

  static Value get_expected_spec(const std::string& parent) {
    return from_yaml("{deletionPolicy: Orphan, initProvider: {password: hunter3}, " + parent +
                     ": {namePrefix: p, zone: north, password: hunter2}}");
  }

  TemporaryDirectory files_;
  std::string status_parent_ = "atProvider";
  std::string values_ = "{name_prefix: p, full_name: p-1, zone: north, password: hunter2, arn: a}";
};

TEST_F(TerraformMapping, DefaultsToForProviderAndAtProvider) {
  const Value desired = run_resolve("forProvider", "").parse_stdout();
  EXPECT_EQ(desired["spec"], get_expected_spec("forProvider"));
  EXPECT_EQ(desired["status"], from_yaml("atProvider: {arn: a}"));
  EXPECT_EQ(run_resolve("forProvider", "", "--drift").out,
            "spec.forProvider.fullName: \"p-1\" -> (absent)\n");
}

TEST_F(TerraformMapping, RulesFileOverridesDefaultPaths) {
  status_parent_ = "outputs";
  const ProgramOutput unmapped = run_resolve("inputs", "");
  EXPECT_EQ(unmapped.code, 2);
  EXPECT_THAT(unmapped.err, HasSubstr("specPath: spec.inputs"));
  const Value desired =
      run_resolve("inputs", "terraform: {specPath: spec.inputs, statusPath: status.outputs}")
          .parse_stdout();
  EXPECT_EQ(desired["spec"], get_expected_spec("inputs"));
  EXPECT_EQ(desired["status"], from_yaml("outputs: {arn: a}"));
}

TEST_F(TerraformMapping, InvalidPathsAndUnmappedStatesAreErrors) {
  for (const auto& [path, message] : {std::pair("spec.none", "no object at spec.none"),
                                      {"spec.deletionPolicy", "no object at"},
                                      {"status.atProvider", "must start with spec"},
                                      {"spec", "no attribute of x.d"}}) {
    const ProgramOutput output =
        run_resolve("forProvider", fmt::format("terraform: {{specPath: {}}}", path));
    EXPECT_EQ(output.code, 2);
    EXPECT_THAT(output.err, HasSubstr(message));
  }
  values_ = "{other: a, arn: a}";
  EXPECT_THAT(run_resolve("forProvider", "").err, HasSubstr("no attribute of x.d"));
}

TEST_F(TerraformMapping, RedactsSensitiveValuesInReportsAndErrors) {
  const ProgramOutput explained = run_resolve("forProvider", "", "--explain");
  EXPECT_THAT(explained.out, HasSubstr("spec.forProvider.password: (sensitive)"));
  EXPECT_THAT(explained.out, Not(HasSubstr("hunter")));
  values_ = "{password: hunter}";
  const ProgramOutput invalid = run_resolve("forProvider", "");
  EXPECT_EQ(invalid.code, 1);
  EXPECT_THAT(invalid.err, HasSubstr("spec.forProvider.password"));
  EXPECT_THAT(invalid.out + invalid.err, Not(HasSubstr("hunter")));
}

}  // namespace
}  // namespace crdsmith::testing
