#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace crdsmith::golang {

struct ModuleVersion {
  std::string path;
  // In a replace directive, an empty version matches every version on the left-hand side, and
  // denotes a directory on the right-hand side.
  std::string version;

  auto operator<=>(const ModuleVersion&) const = default;
};

// A go.mod or go.work file. Directory paths are absolute.
struct ModFile {
  static Result<ModFile> parse_file(const std::filesystem::path& file);

  // Returns whether the file lists every module that its packages need, as it does since Go 1.17.
  bool has_pruned_graph() const;

  std::filesystem::path directory;
  std::string module_path;
  std::string go_version = "1.16";
  std::vector<ModuleVersion> requirements;
  std::set<ModuleVersion> exclusions;
  std::map<ModuleVersion, ModuleVersion> replacements;
  std::vector<std::filesystem::path> use_directories;
  std::vector<std::string> ignored_paths;
};

// Returns whether `first` precedes `second` in semantic versioning. It also orders Go releases such
// as 1.9 and 1.21.3.
bool is_older_version(std::string_view first, std::string_view second);

}  // namespace crdsmith::golang
