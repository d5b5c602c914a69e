#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "conformance/generator_comparison.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

// Copies testdata/applyconfiguration/`name` to the directory `name` of `module`.
void copy_apply_fixtures(const std::string& name, const GoModule& module) {
  std::filesystem::copy(get_conformance_module_path() + "/testdata/applyconfiguration/" + name,
                        module.get_files().get_path(name),
                        std::filesystem::copy_options::recursive);
}

// Generates a kind whose structs have random comments, field names and field types.
class RandomStructGenerator {
 public:
  std::string generate_file(std::size_t struct_count) {
    std::string kind_fields;
    std::string structs;
    for (std::size_t index = 0; index < struct_count; ++index) {
      kind_fields += fmt::format("\tField{0} Random{0} `json:\"field{0}\"`\n", index);
      structs += generate_comment(12);
      structs += choose_text({"", "\n"});
      structs += generate_comment(12);
      structs += fmt::format("type Random{} struct {{\n{}}}\n\n", index, generate_fields());
    }
    return fmt::format("{}\n// +kubebuilder:resource\n{}\n{}", GoModule::kPreamble,
                       GoModule::format_kind("Random", kind_fields), structs);
  }

 private:
  std::string_view choose_text(std::initializer_list<std::string_view> texts) {
    return texts.begin()[engine_() % texts.size()];
  }

  std::string generate_comment(std::size_t max_line_count) {
    std::string comment;
    for (std::size_t count = engine_() % (max_line_count + 1); count > 0; --count) {
      comment +=
          fmt::format("//{}\n", engine_() % 2 == 0 ? ""
                                                   : choose_text({" A sentence.",
                                                                  " Title Case",
                                                                  " Über 9",
                                                                  " It's a Title",
                                                                  " Don't",
                                                                  " # Heading",
                                                                  " #",
                                                                  " +custom",
                                                                  "  - item",
                                                                  "\tcode {",
                                                                  " 1. item",
                                                                  " ``a'' `b` '''",
                                                                  " ````c``",
                                                                  " [a]: https://example.com",
                                                                  " [b]: ftp://b",
                                                                  " [c]: none",
                                                                  " See [a].",
                                                                  " See [b]",
                                                                  "nolint:all",
                                                                  "TODO: text",
                                                                  " \u00a0padded\u00a0",
                                                                  " Deprecated: text"}));
    }
    return comment;
  }

  std::string generate_fields() {
    std::vector<std::string_view> embedded_fields = {
        "Item `json:\",inline\"`", "Section `json:\"section\"`", "*Footer `json:\"footer\"`",
        "metav1.ObjectMeta `json:\"metadata\"`"};
    std::string fields;
    for (std::size_t count = 1 + (engine_() % 9); count > 0; --count) {
      if (engine_() % 3 == 0) fields += generate_comment(6);
      if (engine_() % 4 == 0 && !embedded_fields.empty()) {
        fields += fmt::format("\t{}\n", embedded_fields.back());
        embedded_fields.pop_back();
        continue;
      }
      fields += fmt::format("\tF{}{} ", std::string(engine_() % 30, 'x'), count);
      fields += choose_text({"", "", "*", "[]", "[][]", "[3]", "map[string]", "map[Color][]"});
      fields += choose_text({"string", "uint64", "Color", "Part", "Parts", "Empty", "metav1.Time",
                             "metav1.Condition"});
      fields += fmt::format(" `json:\"f{}\"`{}\n", count, choose_text({"", "", " // End", "\n"}));
    }
    return fields;
  }

  std::mt19937 engine_{18};  // NOLINT(bugprone-random-generator-seed)
};

// controller-gen takes seconds per package, so all fixtures share one invocation.
TEST(ApplyConfigurationConformance, FixturesAndRandomStructs) {
  const GoModule module;
  const TemporaryDirectory& files = module.get_files();
  copy_apply_fixtures("compared", module);
  std::filesystem::rename(files.get_path("compared/shapes/v1/comments.go.txt"),
                          files.get_path("compared/shapes/v1/comments.go"));
  files.write_file(
      "compared/shapes/v1/random.go",
      RandomStructGenerator().generate_file(
          parse_number<std::size_t>(get_environment_variable("CRDSMITH_RANDOM_STRUCTS"))
              .value_or(50)));
  expect_same_tree(
      {"applyconfiguration:headerFile=compared/header.txt,omitToolVersion=true,"
       "externalApplyConfigurations={"
       R"("k8s.io/api/core/v1.Toleration@k8s.io/client-go/applyconfigurations/core/v1",)"
       R"("k8s.io/api/core/v1.LocalObjectReference@k8s.io/client-go/applyconfigurations/core/v1"})",
       "paths=./compared/...", "output:none"},
      module);
}

TEST(ApplyConfigurationConformance, CorrectedCodeBuildsAndExtractsObjects) {
  const GoModule module;
  const TemporaryDirectory& files = module.get_files();
  copy_apply_fixtures("corrected", module);
  // The generated code imports client-go, which the API server's module requires.
  for (const std::string name : {"go.mod", "go.sum"}) {
    files.write_file(
        name, replace_all(value_or_throw(read_file(get_source_path("tests/kubernetes/" + name))),
                          "crdsmith.example/kubernetes", "crdsmith.example/conformance"));
  }
  run_program_or_throw(
      {"env", "-C", files.get_path(), kCrdsmith, "gen", "./...", "--apply-configurations"});
  EXPECT_EQ(run_program_or_throw({"gofmt", "-s", "-d", files.get_path("corrected/apply")}), "");

  const Value output =
      from_yaml(run_program_or_throw({"go", "run", "-C", files.get_path(), "./corrected/program"}));
  EXPECT_EQ(output, from_yaml(R"(
built:
  apiVersion: corrected.example.com/v1
  kind: Widget
  metadata: {name: w, namespace: default}
  spec:
    host: example.com
    port: 80
    protocol: TCP
    selector: {matchLabels: {app: w}}
    template: {metadata: {name: pod}, image: image}
    outer: {depth: 1}
    offset: -1
    letter: 97
    names: [name]
    first: [{name: first}]
    second: [{name: second}]
    private: {value: value}
    settings: {retries: 2}
    derived: {depth: 3, extra: extra}
    page: {entries: [{name: a}, {name: b}]}
    items: [{name: a}, {name: b}]
extractedWidget:
  apiVersion: corrected.example.com/v1
  kind: Widget
  metadata: {name: w, namespace: default}
  spec:
    protocol: TCP
    derived: {depth: 3}
    page: {entries: [{name: a}]}
    items: [{name: b}]
extractedPackage:
  apiVersion: corrected.example.com/v2
  kind: Package
  metadata: {name: p}
  size: 4
extractedClient:
  apiVersion: corrected.example.com/v2
  kind: Client
  metadata: {name: c, namespace: default}
findsBothVersions: true
)"));
}

}  // namespace
}  // namespace crdsmith::testing
