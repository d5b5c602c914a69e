#pragma once

#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "value/value.hpp"

// Reads the parts of one kustomization that select resources. All paths are canonical.
namespace crdsmith::conversion {

inline constexpr std::array kKustomizationFileNames = {"kustomization.yaml", "kustomization.yml",
                                                       "Kustomization"};

// A read or write of one field.
struct FieldAccess {
  std::vector<std::string> path;  // A list item is an index, "-" or "*", or is omitted.
  // The value that replaces the field; null deletes it. `std::nullopt` if the field is read, or if
  // the value is computed.
  std::optional<Value> value;
  bool is_at_any_depth = false;
};

// A patch, or another part of a kustomization that selects resources and names their fields.
struct KustomizePatch {
  std::string location;  // "file:line:column"
  Value target;          // The selector; null if each of `documents` identifies its own target.
  std::string noun = "patch";    // The name of this construct in error messages.
  std::filesystem::path file;    // The file that contains `documents`; empty if they are inline.
  std::vector<Value> documents;  // Strategic merge patches.
  std::vector<FieldAccess> accesses;
  std::optional<Error> read_error;  // Set if a file or inline text of the patch cannot be read.
  bool is_inherited = false;        // The patch also applies in each including kustomization.
};

// A kustomization file, or a Flux Kustomization or Argo CD Application with patches.
struct Kustomization {
  std::vector<std::filesystem::path> resources;  // Files and directories.
  std::vector<std::filesystem::path> components;
  std::vector<KustomizePatch> patches;
};

// `settings` is in `file`, and its paths are relative to `directory`.
Kustomization read_kustomization(const Value& settings, const std::filesystem::path& file,
                                 const std::filesystem::path& directory);

std::filesystem::path get_canonical_path(const std::filesystem::path& path);

// Returns the documents of `file`, or an error that contains the file name.
Result<std::vector<Value>> read_kustomize_file(const std::filesystem::path& file);

}  // namespace crdsmith::conversion
