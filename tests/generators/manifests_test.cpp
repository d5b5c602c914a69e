#include <gmock/gmock.h>

#include <tuple>

#include "gen_fixture.hpp"
#include "generators/rbac/policy_rules.hpp"
#include "support/random/random.hpp"

// Tests the intended differences from controller-gen's rbac and webhook generators.
namespace crdsmith::testing {
namespace {

using generators::PolicyRule;

// Returns each group, resource and verb that `rules` allow.
auto list_permissions(const std::vector<PolicyRule>& rules) {
  std::set<std::tuple<std::string, std::string, std::string>> permissions;
  for (const PolicyRule& rule : rules) {
    for (const std::string& group : rule.groups) {
      for (const std::string& resource : rule.resources) {
        for (const std::string& verb : rule.verbs) permissions.emplace(group, resource, verb);
      }
    }
  }
  return permissions;
}

TEST(PolicyRules, MergingPreservesPermissionsAndIgnoresTheOrderOfRules) {
  Random random(1);
  const auto pick_set = [&](std::initializer_list<const char*> items) {
    return PolicyRule::StringSet{random.pick_text(items), random.pick_text(items)};
  };
  for (int iteration = 0; iteration < 1000; ++iteration) {
    std::vector<PolicyRule> rules(1 + random.pick_random_index(6));
    for (PolicyRule& rule : rules) {
      rule = {.groups = pick_set({"a", "b"}),
              .resources = pick_set({"x", "y"}),
              .verbs = pick_set({"get", "list", "watch"})};
    }
    const std::vector<PolicyRule> merged = generators::merge_policy_rules(rules);
    ASSERT_EQ(list_permissions(merged), list_permissions(rules));
    std::ranges::reverse(rules);
    ASSERT_TRUE(generators::merge_policy_rules(rules) == merged);
  }
}

class GenManifests : public Gen {
 protected:
  // Writes `source` to a package that defines no API, from line 3, and runs both generators.
  ProgramOutput generate_manifests(const std::string& source) const {
    module_.get_files().write_file("controller/c.go", "package controller\n\n" + source + "\n");
    return run_crdsmith({"gen", "./...", "--rbac-dir", "out", "--webhook-dir", "out"});
  }
};

TEST_F(GenManifests, ReportsMarkerErrorsWithTheSourceLineAndAHint) {
  const std::string rbac = "// +kubebuilder:rbac:groups=a,resources=b,";
  const std::string webhook =
      "// +kubebuilder:webhook:name=a.b.c,mutating=true,groups=a,resources=b,versions=v1,"
      "verbs=create,admissionReviewVersions=v1,path=/a,failurePolicy=fail,";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"// +kubebuilder:rabc:urls=/a,verbs=get",
       "did you mean +kubebuilder:rbac:urls=/a,verbs=get?"},
      {"// +kubebuilder:rbac,urls=/a,verbs=get",
       "did you mean +kubebuilder:rbac:urls=/a,verbs=get?"},
      {rbac + "verb=get", "did you mean verbs?"},
      {rbac + "verbs=get,list", "separate list items with ;"},
      {rbac + "verbs=get,", "remove the comma"},
      {rbac + "verbs=lsit", "did you mean list?"},
      {rbac + "verbs=Get", "did you mean get?"},
      {rbac + "verbs=get;list //nolint:lll", "move the comment to its own line"},
      {rbac + "verbs=get;;list", "remove the empty item"},
      {rbac + "verbs='*'", "without quotes or brackets"},
      {rbac + "verbs=\"get;list\"", "no request matches the item \"get;list\" of verbs"},
      {"// +kubebuilder:rbac:groups='',resources=pods,verbs=get", "the core group is core"},
      {"// +kubebuilder:rbac:groups=a,resources=[pods],verbs=get", "\"[pods]\" of resources"},
      {rbac + "verbs=get\nfunc F() {}", "with a blank line after it"},
      {"// +kubebuilder:rbac:resources=pods,verbs=get", "the core group is groups=core"},
      {"// +kubebuilder:webhook:name=a.b.c,mutating=true", "the arguments failurePolicy, groups, "},
      {webhook + "timeoutSeconds=5", "add sideEffects=None"},
      {webhook + "sideEffects=Non", "did you mean None?"},
      {webhook + "sideEffects=None,reinvocationPolicy=IfNeded", "did you mean IfNeeded?"},
      {webhook + R"(sideEffects=None,patch=`{"objectselector":{}}`)",
       "did you mean objectSelector?"},
      {"// +kubebuilder:webhookconfiguration:mutating=true,name=a\n"
       "// +kubebuilder:webhookconfiguration:mutating=true,name=b",
       "already names the MutatingWebhookConfiguration \"a\""},
  };
  for (const auto& [source, hint] : cases) {
    const ProgramOutput output = generate_manifests(source);
    EXPECT_EQ(output.code, 2) << source;
    EXPECT_THAT(output.err,
                ::testing::AllOf(::testing::StartsWith("controller/c.go:"),
                                 ::testing::HasSubstr("\n  // +kubebuilder:"),
                                 ::testing::HasSubstr(hint), ::testing::HasSubstr("1 error.")));
    EXPECT_FALSE(std::filesystem::exists(module_.get_files().get_path("out")));
  }
}

TEST_F(GenManifests, AcceptsWildcardsAndTemplateActionsInARule) {
  EXPECT_EQ(generate_manifests(R"(// +kubebuilder:rbac:groups="";"{{ .Values.group }}",)"
                               "resources=*/scale;pods/*,verbs=*")
                .err,
            "");
}

TEST_F(GenManifests, AnImportPathSelectsOnlyNestedModulesInTheBuildList) {
  write_file("go.mod",
             "module a.test/m\ngo 1.27\nrequire a.test/m/api v0.0.0\n"
             "replace a.test/m/api => ./api\n");
  for (const std::string name : {"api", "controller", "tools"}) {
    write_file(name + "/p.go",
               "// +kubebuilder:rbac:groups=a,verbs=get,resources=" + name + "\npackage p\n");
    if (name != "controller")
      write_file(name + "/go.mod", "module a.test/m/" + name + "\ngo 1.27\n");
  }
  const auto generate_resources = [&](const std::string& pattern) {
    const ProgramOutput output = run_crdsmith({"gen", pattern, "--rbac-dir", "out"});
    EXPECT_EQ(output.code, 0) << output;
    return from_yaml(read_module_file("out/role.yaml"))["rules"].items()[0]["resources"].texts();
  };
  EXPECT_THAT(generate_resources("a.test/m/..."), ::testing::ElementsAre("api", "controller"));
  EXPECT_THAT(generate_resources("./..."), ::testing::ElementsAre("api", "controller", "tools"));
}

TEST_F(GenManifests, RejectsADirectoryWithoutGoFiles) {
  write_file("internal/controller/c.go", "package controller\n");
  const ProgramOutput output =
      run_crdsmith({"controller-gen", "rbac:roleName=a", "paths=./internal", "--check"});
  EXPECT_EQ(output.code, 2) << output;
  EXPECT_THAT(output.err, ::testing::HasSubstr("internal has no Go files\n  append /..."));
}

TEST_F(GenManifests, RejectsAGoCommentAsTheHeaderOfAManifest) {
  write_kind("");
  for (const char* header : {"/*\nCopyright\n*/\n", "\n// Copyright\n"}) {
    write_file("header", header);
    const ProgramOutput output = run_gen({"--header-file", "header"});
    EXPECT_EQ(output.code, 2) << output;
    EXPECT_THAT(output.err, ::testing::HasSubstr("pass the file to --go-header-file"));
    EXPECT_FALSE(std::filesystem::exists(crd_path_));
  }
  write_file("header", "{{/* Copyright */}}\n");
  EXPECT_EQ(run_gen({"--header-file", "header"}).code, 0);
}

TEST_F(GenManifests, AcceptsCustomVerbsAndReadsABomAndCrlf) {
  const std::string source =
      "// +kubebuilder:rbac:groups=a,resources=b,verbs=use;bind;approve;sign;set;impersonate\n";
  ASSERT_EQ(generate_manifests(source).err, "");
  const std::string path = module_.get_files().get_path("out/role.yaml");
  const std::string expected = value_or_throw(read_file(path));
  EXPECT_FALSE(std::filesystem::exists(module_.get_files().get_path("out/manifests.yaml")));
  module_.get_files().write_file(
      "controller/c.go", replace_all("\uFEFFpackage controller\n\n" + source, "\n", "\r\n"));
  std::filesystem::remove(path);
  ASSERT_EQ(run_crdsmith({"gen", "./...", "--rbac-dir", "out"}).code, 0);
  EXPECT_EQ(value_or_throw(read_file(path)), expected);
}

}  // namespace
}  // namespace crdsmith::testing
