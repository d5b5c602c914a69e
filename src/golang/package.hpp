#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "golang/modules/module_resolver.hpp"
#include "golang/source_file.hpp"

namespace crdsmith::golang {

// The files of one directory that go build includes.
class Package {
 public:
  Package(std::string import_path, std::filesystem::path directory, ModuleResolver& resolver)
      : import_path_(std::move(import_path)),
        directory_(std::move(directory)),
        resolver_(resolver) {}
  Package(const Package&) = delete;
  Package& operator=(const Package&) = delete;
  ~Package() = default;

  // Does nothing if the files are already loaded. Different packages may be read concurrently.
  Result<> read_files(const BuildTags& tags, Diagnostics& diagnostics);
  // Frees the source text. Must not be called after a declaration of the package has been parsed.
  void release_files() { files_.clear(); }

  const std::string& get_import_path() const { return import_path_; }
  const std::filesystem::path& get_directory() const { return directory_; }
  std::string_view get_name() const {
    return files_.empty() ? "" : files_.front().get_package_name();
  }
  ModuleResolver& get_resolver() const { return resolver_; }
  // Returns whether the package is in a main module, whose source the user can edit.
  bool is_in_main_module() const { return resolver_.find_import_path(directory_).has_value(); }
  std::list<SourceFile>& get_files() { return files_; }
  // Returns whether the source text of a file contains one of `keywords`.
  bool contains_any_keyword(const std::vector<std::string>& keywords) const;

  const TypeDecl* find_type(std::string_view name);
  bool has_marshaler(std::string_view type, std::string_view method);
  // Returns null if the package declares no constant called `name`.
  const ConstantDecl* find_constant(std::string_view name);
  // Returns the values that controller-gen finds: the string literals declared with `type`.
  std::vector<std::string> get_string_literals(std::string_view type);

 private:
  const std::string import_path_;
  const std::filesystem::path directory_;
  ModuleResolver& resolver_;
  std::list<SourceFile> files_;
  std::map<std::string_view, const TypeDecl*> types_;
  std::optional<std::vector<Marshaler>> marshalers_;
};

}  // namespace crdsmith::golang
