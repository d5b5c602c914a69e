#include <fmt/format.h>
#include <gmock/gmock.h>

#include "encoding/yaml/yaml_writer.hpp"
#include "input/documents.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

std::string format_gadget(const std::string& version, const std::string& name,
                          const std::string& spec) {
  return "{apiVersion: example.com/" + version + ", kind: Gadget, metadata: {name: " + name +
         "}, spec: " + spec + "}\n";
}

std::string format_json_patch(const std::string& target, const std::string& path) {
  return "{target: " + target + R"(, patch: '[{"op": "add", "path": ")" + path +
         R"(", "value": "production"}]'})";
}

// repo/base contains the Gadget "g", and repo/overlays/prod is an overlay of that base.
class KustomizeConvert : public ::testing::Test {
 protected:
  KustomizeConvert() { files_.write_file("repo/base/kustomization.yaml", "resources: [g.yaml]"); }

  void write_overlay(const std::string& settings) const {
    files_.write_file("repo/overlays/prod/kustomization.yaml",
                      "resources: [../../base]\n" + settings);
  }

  ProgramOutput run_convert(const std::string& input) const {
    return run_program({kCrdsmith, "convert", "-i", "-f", files_.get_path(input), "--to", "v2",
                        "--rules", rules_, "--crds", crd_});
  }

  void expect_refusal(const std::string& input, const std::string& message) const {
    const ProgramOutput output = run_convert(input);
    EXPECT_EQ(output.code, 1) << output;
    EXPECT_THAT(output.err, HasSubstr(message));
    EXPECT_EQ(value_or_throw(read_file(base_)), original_);
  }

  // Runs `convert` on `input`, and returns the spec that Kustomize then builds.
  Value convert_and_build_kustomization(const std::string& input) const {
    const ProgramOutput output = run_convert(input);
    EXPECT_EQ(output.code, 0) << output;
    const Value built = from_yaml(
        run_program_or_throw({"kubectl", "kustomize", files_.get_path("repo/overlays/prod")}));
    EXPECT_EQ(built["apiVersion"].text(), "example.com/v2");
    return built["spec"];
  }

  TemporaryDirectory files_;
  std::string crd_ = files_.write_file(
      "crd.yaml",
      to_yaml(make_versioned_crd(
          {"{url: string, host: string, env: [{name: string}], tls: {ca: string, key: string}, "
           "containers: [{name: string, image: string}], is: {required: [url]}}",
           "{url: string, address: string, env: {each: {}}, ca: string, tls: {key: string}, "
           "containers: [{id: string, ref: string}], is: {required: [url]}}"})));
  std::string rules_ = files_.write_file(
      "rules.yaml",
      format_conversion_rules_file(format_version_edge(
          "[rename: {from: spec.host, to: spec.address}, rename: {from: spec.tls.ca, to: spec.ca}, "
          R"(rename: {from: "spec.containers[*].name", to: "spec.containers[*].id"}, )"
          R"(rename: {from: "spec.containers[*].image", to: "spec.containers[*].ref"}, )"
          "listToMap: {path: spec.env, key: name}]")));
  std::string original_ = format_gadget("v1", "g", "{url: staging, host: h}");
  std::string base_ = files_.write_file("repo/base/g.yaml", original_);
};

TEST_F(KustomizeConvert, RefusesEachKindOfSelectorForTheOldVersion) {
  const std::string target = "{group: example.com, version: v1, kind: Gadget, name: g}";
  const std::string patch = format_json_patch(target, "/spec/url");
  files_.write_file("repo/overlays/prod/merge.yaml", format_gadget("v1", "g", "{url: production}"));
  files_.write_file("repo/overlays/prod/transformer.yaml",
                    "{kind: PatchTransformer, " + patch.substr(1));
  files_.write_file("repo/component/kustomization.yaml",
                    "{kind: Component, patches: [" + patch + "]}");
  for (const std::string& settings : std::vector<std::string>{
           "patches: [" + patch + "]",
           "patches: [" + format_json_patch("{version: 'v[01]'}", "/spec/url") + "]",
           "patchesJson6902: [" + patch + "]",
           "patches: [path: merge.yaml]",
           "patchesStrategicMerge: [merge.yaml]",
           "patchesStrategicMerge: ['" + format_gadget("v1", "g", "{url: production}") + " ']",
           "transformers: [transformer.yaml]",
           "components: [../../component]",
           "replacements: [{source: {kind: ConfigMap}, targets: [{select: " + target + "}]}]",
       }) {
    SCOPED_TRACE(settings);
    write_overlay(settings);
    expect_refusal("repo/base", "targets Gadget g in v1, and would not apply to v2");
  }
}

TEST_F(KustomizeConvert, RefusesPatchesOfFluxAndArgoCd) {
  const std::string patches =
      "patches: [" + format_json_patch("{version: v1, kind: Gadget}", "/spec/url") + "]";
  // spec.path is relative to the directory repo, as if that directory were a Flux source artifact.
  files_.write_file(".git/HEAD", "");
  files_.write_file(
      "repo/clusters/app.yaml",
      "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, spec: {path: ./base, " +
          patches + "}}");
  expect_refusal("repo/base/g.yaml", "clusters/app.yaml:1:");
  files_.write_file(
      "repo/clusters/app.yaml",
      "{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {path: base, "
      "kustomize: {" +
          patches + "}}}}");
  expect_refusal("repo/base/g.yaml", "clusters/app.yaml:1:");
}

TEST_F(KustomizeConvert, RefusesAPatchForAnyVersionOnlyIfItsFieldMoves) {
  write_overlay("patches: [" + format_json_patch("{kind: Gadget}", "/spec/host") + "]");
  expect_refusal("repo", "this patch depends on spec.host of Gadget g");
  write_overlay("patches: [" + format_json_patch("{kind: Gadget}", "/spec/url") + "]");
  EXPECT_EQ(convert_and_build_kustomization("repo"), from_yaml("{url: production, address: h}"));
}

TEST_F(KustomizeConvert, RefusesEachKindOfFieldPathOnlyIfItsFieldMoves) {
  // Each @ is replaced by the name of a field.
  const std::string specs = "[{kind: Gadget, path: spec/@}]";
  const std::string transformer =
      "{apiVersion: builtin, kind: PrefixTransformer, metadata: {name: p}, prefix: p-, "
      "fieldSpecs: " +
      specs + "}";
  const std::map<std::string, std::string> files = {
      {"references.yaml", "nameReference: [{kind: ConfigMap, fieldSpecs: " + specs + "}]"},
      {"variables.yaml", "varReference: " + specs},
      {"prefix.yaml", transformer},
      {"built/kustomization.yaml", "resources: [../prefix.yaml]"},
      {"sibling/kustomization.yaml", "configurations: [../references.yaml]"},
      {"types.json", R"({"v1.Gadget": {"Schema": {"properties": {"spec": {"$ref": "v1.Spec"}}}},
          "v1.Spec": {"Schema": {"properties": {"@": {"x-kubernetes-annotation": ""}}}}})"}};
  for (const std::string& settings : std::vector<std::string>{
           "configurations: [references.yaml]", "configurations: [variables.yaml]",
           "transformers: [prefix.yaml]", "transformers: [built]", "bases: [sibling]",
           "crds: [types.json]", "labels: [{pairs: {a: b}, fields: " + specs + "}]",
           "replacements: [source: {kind: Gadget, fieldPath: spec.@}]",
           "vars: [{objref: {kind: Gadget}, fieldref: {fieldpath: spec.@}}]"}) {
    for (const std::string field : {"host", "tls", "url"}) {
      SCOPED_TRACE(fmt::format("{} {}", settings, field));
      for (const auto& [name, text] : files)
        files_.write_file("repo/overlays/prod/" + name, replace_all(text, "@", field));
      write_overlay(replace_all(settings, "@", field));
      if (field != "url") {
        expect_refusal("repo/base", "depends on spec." + field);
        continue;
      }
      EXPECT_EQ(run_convert("repo/base").code, 0);
      files_.write_file("repo/base/g.yaml", original_);
    }
  }
}

TEST_F(KustomizeConvert, RefusesPathsThroughListsAndVersionsInConfigurations) {
  files_.write_file("repo/overlays/prod/list.yaml", "images: [path: 'spec/containers[]/image']");
  files_.write_file("repo/overlays/prod/referent.yaml",
                    "nameReference: [{kind: Gadget, version: v1}]");
  files_.write_file(
      "repo/overlays/prod/openapi.yaml",
      "definitions: {g: {x-kubernetes-group-version-kind: [{kind: Gadget, version: v1}]}}");
  for (const auto& [settings, message] : std::map<std::string, std::string>{
           {"configurations: [list.yaml]", "field spec depends on spec.containers[*].image"},
           {"images: [{name: a, newTag: b}]", "image depends on spec.containers[*].image"},
           {"replacements: [source: {fieldPath: 'spec.containers.[name=a.b]'}]",
            "depends on spec.containers[*].name"},
           {"configurations: [referent.yaml]", "field spec targets Gadget g in v1"},
           {"openapi: {path: openapi.yaml}", "OpenAPI schema targets Gadget g in v1"}}) {
    write_overlay(settings);
    expect_refusal("repo/base", message);
  }
}

TEST_F(KustomizeConvert, RefusesToDeleteOrReplaceAnObjectThatAFieldLeaves) {
  write_overlay(
      R"(patches: [{target: {kind: Gadget}, patch: '[{"op": "remove", "path": "/spec/tls"}]'}])");
  expect_refusal("repo", "depends on spec.tls.ca");
  write_overlay("patches: [path: merge.yaml]");
  files_.write_file("repo/overlays/prod/merge.yaml",
                    format_gadget("v1", "g", "{tls: {$patch: replace, key: k}}"));
  expect_refusal("repo", "depends on spec.tls.ca");
}

TEST_F(KustomizeConvert, RefusesAJsonPatchWhoseParentIsRemoved) {
  write_overlay("patches: [" + format_json_patch("{kind: Gadget}", "/spec/tls/key") + "]");
  original_ = format_gadget("v1", "g", "{url: u, tls: {ca: c}}");
  files_.write_file("repo/base/g.yaml", original_);
  expect_refusal("repo", "depends on spec.tls of Gadget g");
  files_.write_file("repo/base/g.yaml", format_gadget("v1", "g", "{url: u, tls: {ca: c, key: k}}"));
  EXPECT_EQ(convert_and_build_kustomization("repo"),
            from_yaml("{url: u, ca: c, tls: {key: production}}"));
}

TEST_F(KustomizeConvert, RefusesAMergePatchThatWouldMergeDifferently) {
  files_.write_file("crd.yaml",
                    to_yaml(make_versioned_crd({"{host: string, port: string, color: string}",
                                                "{address: string, paint: {color: string}}"})));
  files_.write_file("rules.yaml",
                    format_conversion_rules_file(format_version_edge(
                        "[rename: {from: spec.color, to: spec.paint.color}, "
                        "cel: {from: [spec.host, spec.port], to: spec.address, "
                        "forward: 'has(self.port) ? self.host + self.port : self.host', "
                        R"(backward: "{'host': self}"}])")));
  original_ = format_gadget("v1", "g", "{host: h, port: p, color: red}");
  files_.write_file("repo/base/g.yaml", original_);
  write_overlay("patches: [path: merge.yaml]");
  for (const auto& [spec, field] : std::map<std::string, std::string>{
           {"{host: other}", "spec.address"}, {"{color: null}", "spec.paint"}}) {
    files_.write_file("repo/overlays/prod/merge.yaml", format_gadget("v1", "g", spec));
    const ProgramOutput output =
        run_program({kCrdsmith, "convert", "-i", "-f", files_.get_path("repo"), "--to", "v2",
                     "--rules", rules_, "--crds", crd_, "--allow-data-loss"});
    EXPECT_EQ(output.code, 1) << output;
    EXPECT_THAT(output.err, HasSubstr("would give " + field + " of Gadget g a different value"));
  }
}

TEST_F(KustomizeConvert, RefusesToEditThePatchOfARemoteResource) {
  const std::string patches = "patches: [{path: merge.yaml, target: {kind: Gadget}}]\n";
  files_.write_file("repo/overlays/prod/merge.yaml", format_gadget("v1", "g", "{host: other}"));
  for (const std::string source : {"resources: [https://127.0.0.1/g.yaml]",
                                   "helmCharts: [{name: app, repo: https://127.0.0.1}]"}) {
    files_.write_file("repo/overlays/prod/kustomization.yaml", patches + source);
    expect_refusal("repo", "its Gadget is in a remote or missing resource");
  }
  write_overlay(patches + "bases: [https://127.0.0.1/other.yaml]");
  EXPECT_EQ(run_convert("repo").code, 0);
}

TEST_F(KustomizeConvert, ChecksThePatchesOfALocalHelmChart) {
  const std::string text =
      "apiVersion: example.com/v1\nkind: Gadget\nmetadata: {name: g}\n"
      "spec:\n  url: u\n  host: {{ .Values.host }}\n";
  files_.write_file("repo/.git/HEAD", "");
  files_.write_file("repo/charts/app/Chart.yaml", "name: app");
  // Each @ is replaced by a patch.
  for (const auto& [file, settings] : std::map<std::string, std::string>{
           {"repo/kustomization.yaml", "{helmCharts: [name: app], patches: [@]}"},
           {"repo/overlays/prod/kustomization.yaml",
            "{helmGlobals: {chartHome: ../../charts}, helmCharts: [name: app], patches: [@]}"},
           {"repo/release.yaml",
            "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {chart: {spec: "
            "{chart: ./charts/app, sourceRef: {kind: GitRepository}}}, "
            "postRenderers: [kustomize: {patches: [@]}]}}"}}) {
    SCOPED_TRACE(settings);
    const auto write_patch = [&](const std::string& target, const std::string& path) {
      files_.write_file(file, replace_all(settings, "@", format_json_patch(target, path)));
    };
    files_.write_file("repo/charts/app/templates/g.yaml", text);
    write_patch("{version: v1, kind: Gadget}", "/spec/url");
    expect_refusal("repo/charts", "targets Gadget in v1, and would not apply to v2");
    write_patch("{kind: Gadget}", "/spec/host");
    expect_refusal("repo/charts", "depends on spec.host of Gadget, which");
    write_patch("{kind: Gadget}", "/spec/url");
    EXPECT_EQ(run_convert("repo/charts").code, 0);
  }
}

TEST_F(KustomizeConvert, NormalizeKeepsTheEffectOfPatches) {
  const std::string crd = files_.write_file(
      "one.yaml", to_yaml(make_versioned_crd({"{url: string, address: string}"})));
  const std::string rules =
      files_.write_file("fields.yaml",
                        "{apiVersion: crdsmith/v1, kind: Rules, crd: gadgets.example.com, "
                        "fields: [rename: {from: spec.host, to: spec.address}]}");
  const auto run_normalize = [&](const std::string& input) {
    return run_program({kCrdsmith, "normalize", "-i", "-f", files_.get_path(input), "--rules",
                        rules, "--crds", crd});
  };
  const auto expect_error = [&](const std::string& input, const std::string& message) {
    const ProgramOutput output = run_normalize(input);
    EXPECT_EQ(output.code, 1) << output;
    EXPECT_THAT(output.err, HasSubstr(message));
    EXPECT_EQ(value_or_throw(read_file(base_)), original_);
  };
  write_overlay("patches: [" + format_json_patch("{kind: Gadget}", "/spec/host") + "]");
  expect_error("repo", "depends on spec.host of Gadget g, which normalizing changes");

  write_overlay("patches: [path: merge.yaml, " + format_json_patch("{version: v1}", "/spec/url") +
                "]");
  files_.write_file("repo/overlays/prod/merge.yaml", format_gadget("v1", "g", "{host: null}"));
  expect_error("repo", "patch");
  files_.write_file("repo/overlays/prod/merge.yaml", format_gadget("v1", "g", "{host: other}"));
  expect_error("repo/base", "add the patch's file to the inputs");
  expect_error("repo/overlays", "its Gadget g keeps deprecated fields");
  EXPECT_EQ(run_normalize("repo").code, 0);
  EXPECT_EQ(from_yaml(run_program_or_throw(
                {"kubectl", "kustomize", files_.get_path("repo/overlays/prod")}))["spec"],
            from_yaml("{url: production, address: other}"));
}

TEST_F(KustomizeConvert, AcceptsAPatchThatWasRewrittenFirst) {
  write_overlay("patches: [" + format_json_patch("{version: v2, kind: Gadget}", "/spec/address") +
                "]");
  EXPECT_EQ(convert_and_build_kustomization("repo"),
            from_yaml("{url: staging, address: production}"));
}

TEST_F(KustomizeConvert, IgnoresPatchesOfOtherResources) {
  write_overlay("patches: [" + format_json_patch("{version: v1, kind: ConfigMap}", "/data") + "]");
  files_.write_file(
      "repo/other/kustomization.yaml",
      "patches: [" + format_json_patch("{version: v1, kind: Gadget}", "/spec/url") + "]");
  EXPECT_EQ(convert_and_build_kustomization("repo/base"), from_yaml("{url: staging, address: h}"));
}

TEST_F(KustomizeConvert, ConvertsAMergePatchOnlyTogetherWithItsResource) {
  write_overlay("patches: [path: merge.yaml]");
  files_.write_file("repo/overlays/prod/merge.yaml",
                    format_gadget("v1", "g", "{env: [{name: a}]}"));
  expect_refusal("repo", "may change how it merges");
  files_.write_file("repo/overlays/prod/merge.yaml",
                    format_gadget("v1", "g", "{host: production}"));
  expect_refusal("repo/overlays",
                 "this patch would be converted to v2, but its Gadget g stays in v1");
  EXPECT_EQ(convert_and_build_kustomization("repo"),
            from_yaml("{url: staging, address: production}"));
}

}  // namespace
}  // namespace crdsmith::testing
