#include <gmock/gmock.h>

#include "gen_fixture.hpp"
#include "support/fixtures/go_module.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using Patch = Gen;

TEST_F(Patch, ValidatesOnlyThePatchedSchemasOfAChart) {
  const std::string manifest =
      module_.get_files().write_file("chart/crd.yaml", R"(apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: widgets.example.com
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: {{ .Values.scope }}
  conversion: {strategy: Webhook}
  versions:
  - name: v1
    served: {{ .Values.served }}
    selectableFields:
    - jsonPath: .a
    schema:
      openAPIV3Schema:
        properties:
          a:
            default: {{ .Values.a }}
)");
  const std::vector<std::string> patch = {"patch", "./...", "--manifests", "chart"};
  write_kind("A int `json:\"a\"`");
  const ProgramOutput accepted = run_crdsmith(patch);
  EXPECT_EQ(accepted.code, 0) << accepted;
  const std::string patched = value_or_throw(read_file(manifest));
  write_kind("B int `json:\"b\"`");
  const ProgramOutput rejected = run_crdsmith(patch);
  EXPECT_EQ(rejected.code, 2);
  EXPECT_THAT(rejected.err, HasSubstr("selectableFields[0].jsonPath: Invalid value: \".a\""));
  EXPECT_EQ(value_or_throw(read_file(manifest)), patched);
}

TEST_F(Patch, ChangesOneFieldAndNothingElse) {
  write_kind(
      "Spec struct {\nOn string `json:\"on,omitempty\"`\nSize int `json:\"size,omitempty\"`\n} "
      "`json:\"spec\"`",
      GoModule::format_kind("Gadget", ""));
  const std::string head = R"({{- if .Values.crds }}
kind: ConfigMap   # Stays.
---

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
    name: {{ .Values.name }}
    labels:
        {{- include "labels" . | nindent 8 }}
spec:
    group: example.com
    names: {kind: Widget}
    versions:
        - name: v0
          schema: {openAPIV3Schema: {type: object}}
        - name: v1
          schema:
              openAPIV3Schema:
                  type: object
                  required: [metadata, spec]
                  properties:
                      apiVersion: {type: string}
                      kind: {type: string}
                      metadata: {type: object}

                      # The desired state.
                      spec:
                          type: object
                          properties:
)";
  const std::string tail = R"(                              size:
                                  type: integer  # Replicas.
{{- end }}
---
kind: Secret)";
  const std::string path = module_.get_files().write_file(
      "chart/deep/crd.yml", "\uFEFF" + replace_all(head + tail, "\n", "\r\n"));
  module_.get_files().write_file("chart/pod.yaml", "{{ range . }}{{ toYaml . }}: [");
  std::filesystem::permissions(path, std::filesystem::perms(0640));
  const std::vector<std::string> patch = {"patch", "./v1",           "--manifests",
                                          "chart", "--max-desc-len", "0"};

  const ProgramOutput output = run_crdsmith(patch);
  EXPECT_EQ(output.out, "chart/deep/crd.yml: Widget v1: 1 added, 0 changed, 0 removed\n");
  EXPECT_EQ(output.err,
            "Gadget.example.com has a Go type but is in no manifest.\n"
            "Widget.example.com v0 has no Go type, and is left as it is.\n");
  const std::string added =
      "                              \"on\":\n                                  type: string\n";
  EXPECT_EQ(value_or_throw(read_file(path)),
            "\uFEFF" + replace_all(head + added + tail, "\n", "\r\n"));
  EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0640));

  const auto written = std::filesystem::last_write_time(path);
  EXPECT_EQ(run_crdsmith(patch).out, "1 file unchanged\n");
  EXPECT_EQ(std::filesystem::last_write_time(path), written);
}

TEST_F(Patch, PreservesTemplatedValues) {
  write_kind("// Uses {{ .Name }}.\nSpec int `json:\"spec\"`");
  ASSERT_EQ(run_gen().code, 0);
  const std::string generated = value_or_throw(read_file(crd_path_));
  const std::string line = "            description: Uses {{ .Name }}.\n";
  const auto patch_manifest = [&](const std::string& manifest) {
    const std::string path = module_.get_files().write_file("chart/templates/crd.yaml", manifest);
    const ProgramOutput output =
        run_crdsmith({"patch", "./.../", "--manifests", "chart/templates"});
    return output.code == 0 ? value_or_throw(read_file(path)) : output.err;
  };
  module_.get_files().write_file("chart/Chart.yaml", "{apiVersion: v2, name: a, version: 1.0.0}");
  const std::string computed = "            default: {{ .Values.size | default 3 }}\n";
  EXPECT_THAT(patch_manifest(replace_all(generated, line, computed)),
              HasSubstr(computed + "            description: Uses {{`{{`}}"));
  EXPECT_THAT(run_program_or_throw({"helm", "template", module_.get_files().get_path("chart")}),
              HasSubstr("default: 3\n" + line));

  EXPECT_THAT(patch_manifest(
                  replace_all(generated, "    schema:\n",
                              "    {{- if .a }}\n    schema: {}\n    {{- else }}\n    schema:\n")),
              HasSubstr("the schema depends on the chart's values"));
}

TEST_F(Patch, WritesNothingIfAnyManifestIsInvalid) {
  write_kind("Spec float64 `json:\"spec\"`");
  ASSERT_EQ(run_gen({"--allow-dangerous-types"}).code, 0);
  const std::string before = value_or_throw(read_file(crd_path_));
  module_.get_files().write_file("out/broken.yaml", "a: b\n c: d");
  module_.get_files().write_file(
      "out/old.yaml", "apiVersion: apiextensions.k8s.io/v1beta1\nkind: CustomResourceDefinition");
  const ProgramOutput output = run_crdsmith(
      {"patch", "./v1", "--manifests", "out", "--max-desc-len=0", "--allow-dangerous-types"});
  EXPECT_EQ(output.code, 2);
  EXPECT_THAT(output.err, HasSubstr("out/broken.yaml:2:3: invalid YAML"));
  EXPECT_THAT(
      output.err,
      HasSubstr("out/old.yaml:1:1: this CRD has apiVersion \"apiextensions.k8s.io/v1beta1\""));
  EXPECT_THAT(output.err, Not(HasSubstr("float")));
  EXPECT_EQ(value_or_throw(read_file(crd_path_)), before);
}

TEST_F(Patch, ReportsAMissingPackageOnceAndWritesNothing) {
  write_kind("Spec int `json:\"spec\"`");
  ASSERT_EQ(run_gen().code, 0);
  const std::string before = value_or_throw(read_file(crd_path_));
  module_.get_files().write_file("out/copy.yaml", before);
  const ProgramOutput output = run_crdsmith({"patch", "./missing", "--manifests", "out"});
  EXPECT_EQ(output.code, 2);
  EXPECT_EQ(output.err,
            "error: ./missing: No such file or directory\n"
            "  specify a package directory, such as ./api/...\n");
  EXPECT_EQ(value_or_throw(read_file(crd_path_)), before);
}

}  // namespace
}  // namespace crdsmith::testing
