#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "generators/crd/schema_options.hpp"
#include "generators/generator.hpp"

namespace crdsmith::generators {

struct SchemaPatchOptions {
  SchemaOptions schema;
  std::vector<std::string> manifest_paths;  // The manifest files or directories.
};

// The number of values that the patch adds, changes and removes in the schema of one version.
struct SchemaChange {
  std::string file;
  std::string kind;
  std::string version;
  std::size_t added_count = 0;
  std::size_t changed_count = 0;
  std::size_t removed_count = 0;
};

struct PatchSummary {
  std::vector<SchemaChange> changes;
  // Each element is "KIND.GROUP", or "KIND.GROUP VERSION" if the kind has both a Go type and a
  // manifest.
  std::vector<std::string> only_in_go;
  std::vector<std::string> only_in_manifests;
};

// Replaces the schemas in existing manifests with those of their Go types. It returns every file
// that contains a CRD, even an unchanged one.
class SchemaPatchGenerator final : public Generator {
 public:
  // `generate` fills `summary`.
  SchemaPatchGenerator(SchemaPatchOptions options, PatchSummary& summary)
      : options_(std::move(options)), summary_(summary) {}

  void register_markers(markers::Registry& registry) const override;
  Result<std::vector<GeneratedFile>> generate(GenerationContext& context) override;

 private:
  SchemaPatchOptions options_;
  PatchSummary& summary_;
};

}  // namespace crdsmith::generators
