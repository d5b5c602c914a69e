#include "conversion/manifests/kustomizations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "base/file.hpp"
#include "encoding/helm/template_mask.hpp"
#include "input/documents.hpp"

namespace crdsmith::conversion {
namespace {

namespace fs = std::filesystem;

constexpr int kMaxSearchHeight = 3;
constexpr std::string_view kFluxGroupPrefix = "kustomize.toolkit.fluxcd.io/";
constexpr std::string_view kFluxHelmGroupPrefix = "helm.toolkit.fluxcd.io/";
constexpr std::string_view kArgoGroupPrefix = "argoproj.io/";

bool path_exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

bool has_kustomization(const fs::path& directory) {
  return std::ranges::any_of(kKustomizationFileNames,
                             [&](const char* name) { return path_exists(directory / name); });
}

// Returns whether `text` may contain a Flux or Argo CD object with patches.
bool may_contain_gitops_resource(std::string_view text) {
  return (text.contains(kFluxGroupPrefix) || text.contains(kFluxHelmGroupPrefix) ||
          text.contains(kArgoGroupPrefix)) &&
         text.contains("kustomize") && (text.contains("patches") || text.contains("components"));
}

// Returns whether `directory` may contain unrelated projects: the root directory, the home
// directory or a directory with the sticky bit.
bool is_shared_directory(const fs::path& directory) {
  std::error_code error;
  return !directory.has_relative_path() || directory == get_environment_variable("HOME") ||
         (fs::status(directory, error).permissions() & fs::perms::sticky_bit) != fs::perms::none;
}

// Returns the directory to search for the kustomizations of `input`, or an empty path if there is
// none.
fs::path find_search_root(const fs::path& input) {
  std::error_code error;
  const bool is_directory = fs::is_directory(input, error);
  const fs::path start = is_directory ? input : input.parent_path();
  fs::path root;
  for (fs::path directory = start; directory.has_relative_path();
       directory = directory.parent_path()) {
    if (path_exists(directory / ".git")) return directory;
    if (has_kustomization(directory)) root = directory;
  }
  if (root.empty() && !is_directory) return {};
  if (root.empty()) root = start;
  for (int height = 0; height < kMaxSearchHeight && !is_shared_directory(root.parent_path()) &&
                       !is_shared_directory(root);
       ++height)
    root = root.parent_path();
  return root;
}

// The `path` of a Flux Kustomization or Argo CD Application is relative to its source, which may be
// an artifact built from a part of the repository. Returns the elements of `directories` that
// `path` may refer to.
std::vector<fs::path> find_source_directories(const fs::path& root,
                                              std::span<const fs::path> directories,
                                              const std::string& path) {
  const fs::path relative = fs::path(path).relative_path();
  if (path_exists(root / relative)) return {get_canonical_path(root / relative)};
  const std::string suffix =
      "/" + join_strings(split_nonempty_parts(relative.lexically_normal().string(), '/'), "/");
  std::vector<fs::path> matches;
  for (const fs::path& directory : directories) {
    if (directory.native().ends_with(suffix)) matches.push_back(get_canonical_path(directory));
  }
  return matches;
}

}  // namespace

Error make_kustomize_read_error(std::string_view subject, const Error& cause) {
  return make_refused_error(
             fmt::format("cannot read {}, so its effect on the edited files is unknown: {}",
                         subject, cause.message),
             "correct or remove it, and run this again")
      .error();
}

Kustomizations Kustomizations::find_kustomizations(std::span<const std::string> inputs) {
  std::set<fs::path> roots;
  for (const std::string& input : inputs) {
    if (input != "-") roots.insert(find_search_root(get_canonical_path(input)));
  }
  Kustomizations kustomizations;
  fs::path previous;
  for (const fs::path& root : roots) {
    if (root.empty() || (!previous.empty() && root.native().starts_with(previous.native() + "/")))
      continue;
    kustomizations.read_tree(previous = root);
  }
  for (const auto& [path, kustomization] : kustomizations.kustomizations_) {
    for (const KustomizePatch& patch : kustomization.patches)
      kustomizations.patch_files_.insert(patch.file);
  }
  return kustomizations;
}

void Kustomizations::read_tree(const fs::path& root) {
  std::vector<fs::path> directories;
  // Each tuple is the file, the settings and the path.
  std::vector<std::tuple<fs::path, Value, std::string>> deployments;
  const auto add_deployment = [&](const fs::path& file, const Value& settings, const Value& path) {
    if (settings.is_map()) deployments.emplace_back(file, settings, path.text());
  };
  std::error_code error;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied,
                                              error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const fs::path& file = entry->path();
    if (file.filename() == ".git" || file.filename() == "node_modules")
      entry.disable_recursion_pending();
    const bool is_kustomization =
        std::ranges::contains(kKustomizationFileNames, file.filename().native());
    std::error_code not_a_file;
    if (entry->is_directory(not_a_file)) directories.push_back(file);
    if ((!is_kustomization && !has_manifest_extension(file)) || !entry->is_regular_file(not_a_file))
      continue;
    if (!is_kustomization && !may_contain_gitops_resource(read_file(file).value_or(""))) continue;
    const Result<std::vector<Value>> documents = read_kustomize_file(file);
    if (!documents) {
      // A template is not YAML until it is rendered.
      if (is_kustomization || !is_chart_template(file))
        read_errors_.push_back(make_kustomize_read_error("a kustomization", documents.error()));
      continue;
    }
    for (const Value& document : *documents) {
      const Value& spec = document["spec"];
      if (document["apiVersion"].text().starts_with(kFluxGroupPrefix)) {
        add_deployment(file, spec, spec["path"]);
      } else if (document["apiVersion"].text().starts_with(kFluxHelmGroupPrefix)) {
        // For a HelmRepository, `chart` is a name and not a path.
        const Value& chart = spec["chart"]["spec"];
        if (!chart["chart"].is_string() || chart["sourceRef"]["kind"].text() == "HelmRepository")
          continue;
        for (const Value& renderer : spec["postRenderers"].items())
          add_deployment(file, renderer["kustomize"], chart["chart"]);
      } else if (document["apiVersion"].text().starts_with(kArgoGroupPrefix)) {
        add_deployment(file, spec["source"]["kustomize"], spec["source"]["path"]);
        for (const Value& source : spec["sources"].items())
          add_deployment(file, source["kustomize"], source["path"]);
      } else if (is_kustomization) {
        kustomizations_.emplace(file.parent_path(),
                                read_kustomization(document, file, file.parent_path()));
      }
    }
  }
  for (const auto& [file, settings, path] : deployments) {
    for (const fs::path& directory : find_source_directories(root, directories, path)) {
      Kustomization kustomization = read_kustomization(settings, file, directory);
      kustomization.resources.push_back(directory);
      kustomizations_.emplace(file, std::move(kustomization));
    }
  }
}

bool Kustomizations::is_patch_file(const fs::path& file) const {
  return !patch_files_.empty() && patch_files_.contains(get_canonical_path(file));
}

void Kustomizations::add_resources(const Kustomization& kustomization, std::set<fs::path>& visited,
                                   Build& build) const {
  for (const auto* paths : {&kustomization.resources, &kustomization.components}) {
    for (const fs::path& path : *paths) {
      if (!visited.insert(path).second) continue;
      std::error_code error;
      if (!fs::is_directory(path, error)) {
        build.resource_files.insert(path);
      } else if (const auto inner = kustomizations_.find(path); inner != kustomizations_.end()) {
        for (const KustomizePatch& patch : inner->second.patches) {
          if (!std::ranges::contains(build.patches, &patch))
            (patch.is_inherited ? build.patches : build.base_patches).push_back(&patch);
        }
        add_resources(inner->second, visited, build);
      } else {
        // This is a Helm chart, or Flux generates a kustomization for it.
        Kustomization generated;
        for (const fs::path& child : fs::directory_iterator(path, error)) {
          if (has_manifest_extension(child) || fs::is_directory(child, error))
            generated.resources.push_back(get_canonical_path(child));
        }
        add_resources(generated, visited, build);
      }
    }
  }
}

void Kustomizations::add_patches(const Kustomization& kustomization, std::set<fs::path>& visited,
                                 Build& build) const {
  for (const KustomizePatch& patch : kustomization.patches) build.patches.push_back(&patch);
  for (const fs::path& path : kustomization.components) {
    const auto component = kustomizations_.find(path);
    if (component != kustomizations_.end() && visited.insert(path).second)
      add_patches(component->second, visited, build);
  }
}

std::vector<Kustomizations::Build> Kustomizations::list_builds() const {
  std::vector<Build> builds;
  for (const auto& [path, kustomization] : kustomizations_) {
    Build build;
    std::set<fs::path> visited_components;
    add_patches(kustomization, visited_components, build);

    std::set<fs::path> visited_resources;
    add_resources(kustomization, visited_resources, build);
    if (!build.patches.empty()) builds.push_back(std::move(build));
  }
  return builds;
}

}  // namespace crdsmith::conversion
