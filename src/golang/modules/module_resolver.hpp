#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "golang/modules/environment.hpp"
#include "golang/modules/mod_file.hpp"

namespace crdsmith::golang {

// Resolves import paths as go build does in one module or workspace.
class ModuleResolver {
 public:
  // Returns the directory of the nearest go.mod, or else go.work, at or above `directory`.
  static Result<std::filesystem::path> find_module_root(const std::filesystem::path& directory);
  static Result<ModuleResolver> load_modules(const std::filesystem::path& root,
                                             const GoEnvironment& go_environment);

  // Returns the directory of the package `import_path`. Downloads the package's module if the
  // module is not cached.
  Result<std::filesystem::path> locate_package(const std::string& import_path);

  // Returns whether `module_path` is a main module or a requirement.
  bool has_module(const std::string& module_path) const;

  // Returns whether an ignore directive excludes `directory` from /... patterns.
  bool is_ignored(const std::filesystem::path& directory) const;

  // Returns `std::nullopt` if `directory` is outside the main modules, or in their vendor
  // directory.
  std::optional<std::string> find_import_path(const std::filesystem::path& directory) const;

 private:
  explicit ModuleResolver(const GoEnvironment& go_environment) : environment_(&go_environment) {}

  Result<> load_workspace(const std::filesystem::path& root);
  Result<std::optional<std::filesystem::path>> search_modules(const std::string& import_path);
  Result<> select_versions();
  Result<> load_requirements(const ModuleVersion& module, bool is_transitive);
  void add_requirement(const ModuleVersion& module);
  ModuleVersion apply_replacements(const ModuleVersion& module) const;
  // Downloads `module` unless `cache_path`, its directory or go.mod in the module cache, exists.
  // Returns `cache_path`.
  Result<std::filesystem::path> ensure_module_download(const ModuleVersion& module,
                                                       std::filesystem::path cache_path) const;

  const GoEnvironment* environment_;
  std::vector<ModFile> main_modules_;
  std::filesystem::path vendor_directory_;
  // The replace directives, in order of precedence.
  std::vector<std::map<ModuleVersion, ModuleVersion>> replacements_;
  std::set<ModuleVersion> exclusions_;
  std::map<std::string, std::string> selected_versions_;
  std::set<std::pair<ModuleVersion, bool>> visited_;
  bool has_full_graph_ = false;
};

}  // namespace crdsmith::golang
