#include "golang/modules/module_resolver.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>

#include "base/process.hpp"

namespace crdsmith::golang {
namespace {

namespace fs = std::filesystem;

bool path_exists(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error);
}

std::optional<fs::path> find_file_in_ancestors(fs::path directory, const char* name) {
  for (; !path_exists(directory / name); directory = directory.parent_path()) {
    if (directory == directory.parent_path()) return std::nullopt;
  }
  return directory / name;
}

bool has_go_files(const fs::path& directory) {
  std::error_code error;
  return std::ranges::any_of(
      fs::directory_iterator(directory, error),
      [](const fs::directory_entry& entry) { return entry.path().extension() == ".go"; });
}

// The module cache encodes an uppercase letter as "!" and its lowercase form.
std::string escape_module_path(std::string_view text) {
  std::string name;
  for (const unsigned char c : text) {
    if (std::isupper(c) != 0) name += '!';
    name += static_cast<char>(std::tolower(c));
  }
  return name;
}

}  // namespace

Result<fs::path> ModuleResolver::find_module_root(const fs::path& directory) {
  if (const auto file = find_file_in_ancestors(directory, "go.mod")) return file->parent_path();
  if (const auto file = find_file_in_ancestors(directory, "go.work")) return file->parent_path();
  return make_bad_input_error(fmt::format("{} is not in a Go module", directory.string()),
                              "run this in the project, or create a go.mod with go mod init");
}

Result<ModuleResolver> ModuleResolver::load_modules(const fs::path& root,
                                                    const GoEnvironment& go_environment) {
  ModuleResolver resolver(go_environment);
  TRY(resolver.load_workspace(root));
  if (resolver.main_modules_.empty()) {
    resolver.main_modules_.push_back(TRY(ModFile::parse_file(root / "go.mod")));
    if (!is_older_version(resolver.main_modules_.front().go_version, "1.14"))
      resolver.vendor_directory_ = root / "vendor";
  }
  if (go_environment.ignores_vendor || !path_exists(resolver.vendor_directory_ / "modules.txt"))
    resolver.vendor_directory_.clear();
  for (const ModFile& main : resolver.main_modules_) {
    resolver.replacements_.push_back(main.replacements);
    resolver.exclusions_.insert_range(main.exclusions);
  }
  for (const ModFile& main : resolver.main_modules_) {
    for (const ModuleVersion& module : main.requirements) resolver.add_requirement(module);
  }
  return resolver;
}

Result<> ModuleResolver::load_workspace(const fs::path& root) {
  if (environment_->workspace_file == "off") return {};
  const std::optional<fs::path> file = environment_->workspace_file.empty()
                                           ? find_file_in_ancestors(root, "go.work")
                                           : environment_->workspace_file;
  if (!file) return {};
  const ModFile workspace = TRY(ModFile::parse_file(*file));
  const auto is_root = [&](const fs::path& directory) { return directory / "" == root / ""; };
  if (path_exists(root / "go.mod") && std::ranges::none_of(workspace.use_directories, is_root))
    return {};
  for (const fs::path& directory : workspace.use_directories)
    main_modules_.push_back(TRY(ModFile::parse_file(directory / "go.mod")));
  replacements_.push_back(workspace.replacements);
  vendor_directory_ = workspace.directory / "vendor";
  return {};
}

Result<fs::path> ModuleResolver::locate_package(const std::string& import_path) {
  const bool may_be_standard = !import_path.substr(0, import_path.find('/')).contains('.');
  if (may_be_standard && !environment_->root.empty() &&
      path_exists(environment_->root / "src" / import_path)) {
    return environment_->root / "src" / import_path;
  }
  // A single tidy go.mod lists the selected versions. Any other case requires the full module
  // graph.
  if (main_modules_.size() > 1 || !main_modules_.front().has_pruned_graph()) TRY(select_versions());
  if (auto directory = TRY(search_modules(import_path))) return *std::move(directory);
  if (!may_be_standard) {
    TRY(select_versions());
    if (auto directory = TRY(search_modules(import_path))) return *std::move(directory);
  }
  if (may_be_standard && environment_->root.empty()) {
    return make_bad_input_error(
        "the standard library, with package " + import_path + ", is not found",
        "put go on the PATH, or set GOROOT");
  }
  return make_bad_input_error("no module provides package " + import_path,
                              vendor_directory_.empty() ? "run go mod tidy" : "run go mod vendor");
}

Result<std::optional<fs::path>> ModuleResolver::search_modules(const std::string& import_path) {
  std::optional<fs::path> fallback_directory;
  for (std::size_t length = import_path.size(); length != std::string::npos && length > 0;
       length = import_path.rfind('/', length - 1)) {
    const std::string path = import_path.substr(0, length);
    fs::path directory;
    if (const auto main = std::ranges::find(main_modules_, path, &ModFile::module_path);
        main != main_modules_.end()) {
      directory = main->directory;
    } else if (!vendor_directory_.empty()) {
      directory = vendor_directory_ / path;
    } else if (const auto version = selected_versions_.find(path);
               version != selected_versions_.end()) {
      const ModuleVersion module = apply_replacements({path, version->second});
      directory = module.version.empty()
                      ? fs::path(module.path)
                      : TRY(ensure_module_download(
                            module, environment_->module_cache /
                                        escape_module_path(module.path + "@" + module.version)));
    } else {
      continue;
    }
    if (length < import_path.size()) directory /= import_path.substr(length + 1);
    if (has_go_files(directory)) return directory;
    if (!fallback_directory && path_exists(directory)) fallback_directory = directory;
  }
  return fallback_directory;
}

// Runs minimal version selection on the pruned module graph.
Result<> ModuleResolver::select_versions() {
  if (!vendor_directory_.empty() || std::exchange(has_full_graph_, true)) return {};
  std::set<std::string> direct_requirements;
  for (const ModFile& main : main_modules_) {
    for (const ModuleVersion& module : main.requirements) {
      direct_requirements.insert(module.path);
      TRY(load_requirements(module, !main.has_pruned_graph()));
    }
  }
  // If another module upgrades a direct requirement, the requirements of the new version apply too.
  for (std::size_t visited_count = 0; visited_count != visited_.size();) {
    visited_count = visited_.size();
    for (const std::string& path : direct_requirements) {
      if (selected_versions_.contains(path))
        TRY(load_requirements({path, selected_versions_.at(path)}, false));
    }
  }
  return {};
}

Result<> ModuleResolver::load_requirements(const ModuleVersion& module, bool is_transitive) {
  if (exclusions_.contains(module) || !visited_.emplace(module, is_transitive).second) return {};
  const ModuleVersion source = apply_replacements(module);
  const fs::path cache_path = environment_->module_cache / "cache/download" /
                              escape_module_path(source.path) / "@v" /
                              (escape_module_path(source.version) + ".mod");
  // A workspace's own modules are often required at versions that were never published.
  if (std::ranges::contains(main_modules_, module.path, &ModFile::module_path) &&
      !path_exists(cache_path))
    return {};
  const ModFile mod = TRY(ModFile::parse_file(
      source.version.empty() ? fs::path(source.path) / "go.mod"
                             : TRY(ensure_module_download(source, cache_path))));
  for (const ModuleVersion& requirement : mod.requirements) {
    add_requirement(requirement);
    if (is_transitive || !mod.has_pruned_graph()) TRY(load_requirements(requirement, true));
  }
  return {};
}

void ModuleResolver::add_requirement(const ModuleVersion& module) {
  if (exclusions_.contains(module)) return;
  const auto [selected, is_inserted] = selected_versions_.emplace(module.path, module.version);
  if (!is_inserted && selected->second != module.version &&
      is_older_version(selected->second, module.version)) {
    selected->second = module.version;
  }
}

ModuleVersion ModuleResolver::apply_replacements(const ModuleVersion& module) const {
  for (const auto& file_replacements : replacements_) {
    for (const ModuleVersion& key : {module, ModuleVersion{module.path, ""}}) {
      if (const auto found = file_replacements.find(key); found != file_replacements.end())
        return found->second;
    }
  }
  return module;
}

Result<fs::path> ModuleResolver::ensure_module_download(const ModuleVersion& module,
                                                        fs::path cache_path) const {
  if (path_exists(cache_path)) return cache_path;
  const std::string name = module.path + "@" + module.version;
  std::vector<std::string> arguments = {"go", "-C", main_modules_.front().directory.string()};
  // `go list -m` downloads only the module's go.mod.
  arguments.append_range(cache_path.extension() == ".mod"
                             ? std::vector<std::string>{"list", "-m"}
                             : std::vector<std::string>{"mod", "download"});
  arguments.append_range(std::vector<std::string>{"--", name});
  const auto output =
      capture_output({.arguments = std::move(arguments), .stderr_fd = STDERR_FILENO});
  if (path_exists(cache_path)) return cache_path;
  return make_bad_input_error(
      fmt::format("module {} is not in the cache, and {}", name,
                  output ? "go could not download it" : output.error().message),
      "run go mod download");
}

bool ModuleResolver::has_module(const std::string& module_path) const {
  return selected_versions_.contains(module_path) ||
         std::ranges::contains(main_modules_, module_path, &ModFile::module_path);
}

bool ModuleResolver::is_ignored(const fs::path& directory) const {
  return std::ranges::any_of(main_modules_, [&](const ModFile& main) {
    const std::string relative_path =
        "./" + (directory / "").lexically_relative(main.directory).string();
    return !relative_path.starts_with("./..") &&
           std::ranges::any_of(main.ignored_paths, [&](const std::string& path) {
             return path.starts_with("./") ? relative_path.starts_with(path + "/")
                                           : relative_path.contains("/" + path + "/");
           });
  });
}

std::optional<std::string> ModuleResolver::find_import_path(const fs::path& directory) const {
  const ModFile* containing_module = nullptr;
  fs::path relative_path;
  for (const ModFile& main : main_modules_) {
    const fs::path relative = directory.lexically_relative(main.directory);
    if (relative.empty() || *relative.begin() == ".." || *relative.begin() == "vendor") continue;
    if (containing_module == nullptr ||
        main.directory.native().size() > containing_module->directory.native().size()) {
      containing_module = &main;
      relative_path = relative;
    }
  }
  if (containing_module == nullptr) return std::nullopt;
  return relative_path == "." ? containing_module->module_path
                              : containing_module->module_path + "/" + relative_path.string();
}

}  // namespace crdsmith::golang
