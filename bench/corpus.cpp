#include "corpus.hpp"

#include <fmt/format.h>

#include "encoding/yaml/yaml_writer.hpp"
#include "input/documents.hpp"
#include "registry/crd_registry.hpp"
#include "support/cluster/widgets.hpp"

namespace crdsmith::bench {

using testing::value_or_throw;

Corpus write_synthetic_corpus(const testing::TemporaryDirectory& files, int kind_count,
                              std::string_view rules) {
  const std::string name = rules.empty() ? "synthetic" : "synthetic-cel";
  std::string fields = fmt::format(
      "ports: {{type: array, maxItems: 16, items: {{type: object, required: [name], properties: "
      "{{name: {{type: string, maxLength: 63, pattern: '^[a-z]+$'}}, port: {{type: integer, "
      "default: 80}}}}}}, x-kubernetes-validations: [{}]}}, ",
      rules);
  for (int i = 0; i < 80; ++i)
    fields += fmt::format("field{}: {{type: string, description: {}}}, ", i, std::string(150, 'd'));
  std::string samples;
  for (int i = 0; i < kind_count; ++i) {
    const std::string group = fmt::format("g{}.example.com", i);
    files.write_file(fmt::format("{}/crds/{}.yaml", name, group),
                     to_yaml(testing::make_crd(group, "Widget", {{"v1", fields}}, "v1")));
    samples += fmt::format(
        "---\n{{apiVersion: {}/v1, kind: Widget, metadata: {{name: a}}, spec: {{field1: us-east1, "
        "field{}: Some words, ports: [{{name: http}}, {{name: https, port: 443}}]}}}}\n",
        group, 2 + i % 70);
  }
  return {name, files.get_path(name + "/crds"), files.write_file(name + "/samples.yaml", samples)};
}

Corpus get_corpus_paths(const std::filesystem::path& directory) {
  const bool has_samples = std::filesystem::exists(directory / "samples");
  return {(directory / "crds").parent_path().filename(), directory / "crds",
          directory / (has_samples ? "samples" : "examples")};
}

std::vector<Value> load_valid_samples(const Corpus& corpus) {
  const Inputs crds = value_or_throw(Inputs::open(std::vector<std::string>{corpus.crds}));
  registry::CrdRegistry crd_registry;
  crd_registry.add_source(value_or_throw(registry::index_crds(crds, registry::InputContent::Crds)));
  std::vector<Value> samples;
  for (const std::string& file :
       value_or_throw(list_files(std::vector<std::string>{corpus.samples}))) {
    for (const Document& document :
         read_documents(std::vector<std::string>{file}).value_or(std::vector<Document>())) {
      Value object = document.root;
      const auto* validator = value_or_throw(crd_registry.find_validator(object)).validator;
      if (validator != nullptr && !validation::has_errors(validator->admit(object)))
        samples.push_back(document.root);
    }
  }
  if (samples.empty()) throw std::runtime_error("no valid object in " + corpus.samples);
  return samples;
}

std::string format_renamed_copies(const std::vector<Value>& samples, std::size_t count) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) {
    Value object = samples[i % samples.size()];
    Value& metadata = object.ensure("metadata");
    metadata.ensure("name") = fmt::format("object-{}", i);
    metadata.ensure("labels").ensure("batch") = fmt::format("b{}", i / 7);
    text += "---\n" + to_yaml(object);
  }
  return text;
}

}  // namespace crdsmith::bench
