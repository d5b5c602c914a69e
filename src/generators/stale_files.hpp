#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "generators/generator.hpp"

namespace crdsmith::generators {

using PathSet = std::set<std::filesystem::path>;

// Finds files that a generator wrote in an earlier run and that the current run does not produce.
// A file that cannot be read, or that is not recognizably generated, is never stale.
class StaleFileFinder {
 public:
  // `output` has the files of the current run. The arguments must outlive the finder.
  StaleFileFinder(const SourceOptions& source, GenerationContext& context,
                  const GeneratedOutput& output);

  PathSet find_crd_files(const std::filesystem::path& directory) const;
  // An empty `file_name` selects role.yaml.
  PathSet find_role_files(const std::filesystem::path& directory, const std::string& file_name,
                          const std::string& role_name) const;
  PathSet find_webhook_files(const std::filesystem::path& directory) const;
  PathSet find_deepcopy_files() const;
  PathSet find_apply_configuration_files() const;

 private:
  // Returns the content of `path`, or an empty string if the current run generates `path` or if the
  // file cannot be read.
  std::string read_stale_candidate(const std::filesystem::path& path) const;
  // Returns whether only packages that the patterns do not select declare `kind` in `group`.
  bool is_declared_outside_roots(const std::string& group, const std::string& kind) const;

  const SourceOptions& source_;
  GenerationContext& context_;
  PathSet produced_paths_;
  PathSet root_directories_;
};

}  // namespace crdsmith::generators
