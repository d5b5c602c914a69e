#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "conversion/manifests/kustomization_reader.hpp"

// The Kustomize overlays that include a set of manifests. All paths are canonical.
namespace crdsmith::conversion {

class Kustomizations {
 public:
  // The inputs of one `kustomize build`.
  struct Build {
    std::set<std::filesystem::path> resource_files;
    std::vector<const KustomizePatch*> patches;       // Includes the patches of components.
    std::vector<const KustomizePatch*> base_patches;  // The patches that the bases apply first.
  };

  // Reads the kustomizations in the Git work tree of each of `inputs`. Outside a work tree, the
  // search starts up to three directories above the input's kustomization.
  static Kustomizations find_kustomizations(std::span<const std::string> inputs);

  bool is_patch_file(const std::filesystem::path& file) const;
  // Returns an error for each kustomization that cannot be read, and whose patches are thus
  // unknown.
  std::span<const Error> get_read_errors() const { return read_errors_; }
  // Returns the builds that have patches.
  std::vector<Build> list_builds() const;

 private:
  void read_tree(const std::filesystem::path& root);
  void add_resources(const Kustomization& kustomization, std::set<std::filesystem::path>& visited,
                     Build& build) const;
  void add_patches(const Kustomization& kustomization, std::set<std::filesystem::path>& visited,
                   Build& build) const;

  // Keyed by directory; for Flux and Argo CD, by the file that contains them.
  std::multimap<std::filesystem::path, Kustomization> kustomizations_;
  std::set<std::filesystem::path> patch_files_;
  std::vector<Error> read_errors_;
};

// Returns the Refused error for `cause`, a failure to read `subject`, such as "a patch".
Error make_kustomize_read_error(std::string_view subject, const Error& cause);

}  // namespace crdsmith::conversion
