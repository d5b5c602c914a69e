#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "encoding/yaml/yaml_reader.hpp"
#include "fuzz/targets.hpp"
#include "operations/generate.hpp"
#include "support/temporary_directory.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::fuzz {
namespace {

// A module named k8s.io/apimachinery with no requirements, so all imports resolve in its directory.
class Module {
 public:
  Module() {
    files_.write_file("go.mod", "module k8s.io/apimachinery\n\ngo 1.24\n");
    files_.write_file(
        "pkg/apis/meta/v1/types.go",
        "package v1\n\ntype TypeMeta struct {\n\tKind string `json:\"kind,omitempty\"`\n"
        "\tAPIVersion string `json:\"apiVersion,omitempty\"`\n}\n"
        "type ObjectMeta struct{}\ntype Time struct{}\n");
    for (const char* name : {"GOROOT", "GOMODCACHE"})
      setenv(name, files_.get_path("none").c_str(), 1);
    for (const char* name : {"GOPROXY", "GOWORK"}) setenv(name, "off", 1);
  }

  // Writes `source` and returns the package directory.
  std::string write_source(std::string_view source) const {
    recreate_file(files_, "api/types.go", source);
    return files_.get_path("api");
  }

 private:
  testing::TemporaryDirectory files_;
};

void check_manifest(const generators::GeneratedFile& file) {
  require_property(!file.name.contains('/'), "a manifest name contains no directory");
  const auto documents = parse_yaml(file.content, file.name);
  require_property(documents && documents->size() == 1, "a manifest is one YAML document");
  const Value& crd = documents->front();
  require_property(is_json_round_trip_exact(crd), "a CRD can be sent as JSON");
  require_property(std::ranges::all_of(validation::check_generated_crd(crd),
                                       &validation::FieldError::is_warning),
                   "without a reported error, the CRD passes validation");
}

}  // namespace

// Input parts: the package comments, the comments of a kind, its fields, and other declarations.
void fuzz_markers(std::string_view input) {
  static const Module kModule;
  const auto [package_comments, kind_comments, fields, others] = split_input<4>(input);
  const std::string source = fmt::format(
      "{}\npackage v1\n\nimport metav1 \"k8s.io/apimachinery/pkg/apis/meta/v1\"\n\n{}\n"
      "type Widget struct {{\n\tmetav1.TypeMeta `json:\",inline\"`\n"
      "\tmetav1.ObjectMeta `json:\"metadata\"`\n{}\n}}\n\n{}\n",
      package_comments, kind_comments, fields, others);
  const auto result = operations::generate_files(
      {.source = {.package_patterns = {kModule.write_source(source)}},
       .generator_requests = {{generators::CrdOptions{.schema = {.allow_dangerous_types = true}},
                               {.kind = generators::OutputRule::Kind::Stdout}}}});
  if (!result) return;
  for (const Diagnostic& diagnostic : result->diagnostics) {
    require_property(!diagnostic.message.empty() && diagnostic.line > 0 && diagnostic.column > 0,
                     "a diagnostic has a message and a location");
  }
  std::ranges::for_each(result->output.stdout_files, check_manifest);
}

}  // namespace crdsmith::fuzz
