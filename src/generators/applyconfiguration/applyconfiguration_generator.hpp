#pragma once

#include <string>
#include <utility>
#include <vector>

#include "generators/generator.hpp"

namespace crdsmith::generators {

struct ApplyConfigurationOptions {
  std::string header_file;
  // Replaces the word YEAR in the header. If empty, defaults to the current year, as in
  // controller-gen.
  std::string year;
  // The apply configurations of imported types. Each entry is PACKAGE.TYPE@APPLY_PACKAGE.
  std::vector<std::string> external_apply_configurations;
  // Generates the same code as controller-gen whenever controller-gen's output compiles, even if
  // that output is incorrect, and warns about each such case.
  bool matches_controller_gen = false;
};

// Generates the builder types for server-side apply, for each package that has the marker
// +kubebuilder:ac:generate=true. The package's +kubebuilder:ac:output:package marker specifies the
// output directory, so `GeneratedFile::name` is an absolute path.
class ApplyConfigurationGenerator final : public Generator {
 public:
  explicit ApplyConfigurationGenerator(ApplyConfigurationOptions options)
      : options_(std::move(options)) {}

  void register_markers(markers::Registry& registry) const override;
  Result<std::vector<GeneratedFile>> generate(GenerationContext& context) override;

 private:
  ApplyConfigurationOptions options_;
};

}  // namespace crdsmith::generators
