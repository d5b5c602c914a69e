#pragma once

#include <string>
#include <utility>
#include <vector>

#include "generators/generator.hpp"

namespace crdsmith::generators {

struct RbacOptions {
  std::string role_name;  // The name of the role for markers that have no roleName argument.
  std::string file_name;  // If empty, defaults to role.yaml.
  std::string header_file;
  std::string year;  // Replaces the word YEAR in the header.
  // Does not add a missing final line feed to the header.
  bool matches_controller_gen = false;
};

// Generates one file with a ClusterRole or Role for each namespace and role name that the
// +kubebuilder:rbac markers use. Generates no file if there are no such markers.
class RbacGenerator final : public Generator {
 public:
  explicit RbacGenerator(RbacOptions options) : options_(std::move(options)) {}

  void register_markers(markers::Registry& registry) const override;
  Result<std::vector<GeneratedFile>> generate(GenerationContext& context) override;

 private:
  RbacOptions options_;
};

}  // namespace crdsmith::generators
