#pragma once

#include <string>
#include <variant>
#include <vector>

#include "generators/applyconfiguration/applyconfiguration_generator.hpp"
#include "generators/crd/crd_generator.hpp"
#include "generators/deepcopy/deepcopy_generator.hpp"
#include "generators/rbac/rbac_generator.hpp"
#include "generators/schemapatch/schemapatch_generator.hpp"
#include "generators/stale_files.hpp"
#include "generators/webhook/webhook_generator.hpp"

namespace crdsmith::operations {

// The type of the options selects the generator.
using GeneratorOptions =
    std::variant<generators::CrdOptions, generators::SchemaPatchOptions,
                 generators::DeepCopyOptions, generators::RbacOptions, generators::WebhookOptions,
                 generators::ApplyConfigurationOptions>;

struct GeneratorRequest {
  GeneratorOptions options;
  generators::OutputRule output_rule;
};

struct GenerateRequest {
  generators::SourceOptions source;
  std::vector<GeneratorRequest> generator_requests;
  // Rules files or directories. Each CRD is decorated with its field rules, and it is an error if a
  // rules file matches no CRD.
  std::vector<std::string> rules_paths;
  bool finds_stale_files = false;
};

struct GenerateResult {
  Diagnostics diagnostics;
  // Both outputs are empty if `diagnostics` contains an error.
  generators::GeneratedOutput output;
  generators::PatchSummary patch_summary;
  // One element for each CRD that exceeded `CrdOptions::max_crd_bytes`.
  std::vector<generators::TruncationSummary> truncations;
  // Generated files that the Go source no longer produces.
  generators::PathSet stale_files;
};

// Runs the generators of `request` in order, and loads each Go package once for all of them. Writes
// no file.
Result<GenerateResult> generate_files(const GenerateRequest& request);

// Returns the markers of the generator that `options` selects.
markers::Registry make_marker_registry(GeneratorOptions options);

}  // namespace crdsmith::operations
