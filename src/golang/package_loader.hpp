#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "golang/package.hpp"

namespace crdsmith::golang {

// Finds packages by pattern and by import, and owns them.
class PackageLoader {
 public:
  PackageLoader(const std::vector<std::string>& build_tags, Diagnostics& diagnostics)
      : environment_(GoEnvironment::detect_settings(build_tags)), diagnostics_(diagnostics) {}

  // Returns the packages that match `patterns` and whose source contains one of `keywords`. A
  // pattern is a directory or an import path; the suffix /... adds all subdirectories. For a
  // directory that includes all nested modules, and for an import path only those in the build
  // list.
  Result<std::vector<Package*>> load_roots(const std::vector<std::string>& patterns,
                                           const std::vector<std::string>& keywords);

  // Returns every package that matched a pattern, with or without a keyword, by import path.
  const std::map<std::string, Package*>& get_roots() const { return roots_; }

  // Loads the package that `qualifier` refers to in `file`.
  Result<Package*> load_package_by_qualifier(SourceFile& file, std::string_view qualifier);
  Result<Package*> load_import(const Import& import, const Package& importer);

 private:
  Result<ModuleResolver*> get_module_resolver(const std::filesystem::path& directory);
  Result<> expand_pattern(const std::string& pattern, std::vector<Package*>& roots);
  Result<Package*> search_imports(SourceFile& file, std::string_view qualifier);
  // If `resolver` is null, each directory is resolved by its own go.mod.
  Result<> add_roots(const std::filesystem::path& directory, const std::string& import_path,
                     ModuleResolver* resolver, bool is_recursive, std::vector<Package*>& roots);
  Package& get_or_add_package(const std::string& import_path,
                              const std::filesystem::path& directory, ModuleResolver& resolver);

  const GoEnvironment environment_;
  Diagnostics& diagnostics_;
  std::map<std::filesystem::path, ModuleResolver> resolvers_;
  std::map<std::filesystem::path, Package> packages_;
  // A root package overrides its import path in every module.
  std::map<std::string, Package*> roots_;
  std::map<std::pair<const ModuleResolver*, std::string>, Result<Package*>> imports_;
  std::map<std::pair<const SourceFile*, std::string>, Result<Package*>> qualifiers_;
};

}  // namespace crdsmith::golang
