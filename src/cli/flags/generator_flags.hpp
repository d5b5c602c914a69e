#pragma once

#include <string>
#include <vector>

#include "cli/output/diagnostics.hpp"
#include "cli/output/file_changes.hpp"
#include "operations/generate.hpp"

// The flags and output that the commands gen, patch and controller-gen share.
namespace crdsmith::cli {

// The flags that control how Go source is read.
struct SourceFlags {
  void add_flags(CLI::App& app);
  // Returns an error if the environment variable of a flag has an invalid value.
  Result<generators::SourceOptions> make_options(std::vector<std::string> package_patterns) const;

  std::string default_unknown_markers = "error";
  std::string unknown_markers;
  std::vector<std::string> build_tags = generators::SourceOptions().build_tags;
};

struct GeneratorFlags {
  // Adds the package patterns, and the flags that affect schemas.
  void add_schema_flags(CLI::App& app);
  // Adds and returns the flags that affect the fields of a CRD manifest other than the schemas.
  std::vector<CLI::Option*> add_manifest_flags(CLI::App& app);

  Result<operations::GenerateRequest> make_request(
      std::vector<operations::GeneratorRequest> generator_requests) const;

  std::vector<std::string> package_patterns;
  SourceFlags source_flags;
  generators::CrdOptions crd;
  std::vector<std::string> rules_paths;
  bool check = false;
};

// Prints the kinds and versions that have only a Go type or only a manifest.
void print_unmatched_kinds(const generators::PatchSummary& summary);

}  // namespace crdsmith::cli
