#include "golang/package_loader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/thread_pool.hpp"

namespace crdsmith::golang {

namespace fs = std::filesystem;

Result<std::vector<Package*>> PackageLoader::load_roots(const std::vector<std::string>& patterns,
                                                        const std::vector<std::string>& keywords) {
  std::vector<Package*> roots;
  for (const std::string& pattern : patterns) TRY(expand_pattern(pattern, roots));

  std::vector<Result<bool>> has_keyword(roots.size());
  for_each_index(roots.size(), get_core_count(), [&](std::size_t i) {
    has_keyword[i] = roots[i]->read_files(environment_.tags, diagnostics_).transform([&] {
      return roots[i]->contains_any_keyword(keywords);
    });
    if (has_keyword[i] != true) roots[i]->release_files();
  });
  std::vector<Package*> selected;
  for (std::size_t i = 0; i < roots.size(); ++i) {
    if (!has_keyword[i]) return std::unexpected(std::move(has_keyword[i]).error());
    if (*has_keyword[i]) selected.push_back(roots[i]);
  }
  return selected;
}

Result<> PackageLoader::expand_pattern(const std::string& pattern, std::vector<Package*>& roots) {
  std::string base =
      pattern == "..." ? "./..." : pattern.substr(0, pattern.find_last_not_of('/') + 1);
  const bool is_recursive = base.ends_with("/...");
  if (is_recursive) base.resize(base.rfind('/'));
  std::error_code error;
  if (!base.starts_with('.') && !base.starts_with('/') && !fs::exists(base, error)) {
    ModuleResolver* resolver = TRY(get_module_resolver(fs::current_path()));
    return add_roots(TRY(resolver->locate_package(base)), base, resolver, is_recursive, roots);
  }
  // A symlink belongs to the module that contains it, not to the module of its target.
  fs::path path = fs::absolute(base).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  if (std::ignore = fs::canonical(path, error); error) {
    return make_bad_input_error(fmt::format("{}: {}", pattern, error.message()),
                                "specify a package directory, such as ./api/...");
  }
  return add_roots(fs::is_directory(path) ? path : path.parent_path(), "", nullptr, is_recursive,
                   roots);
}

Result<> PackageLoader::add_roots(const fs::path& directory, const std::string& import_path,
                                  ModuleResolver* resolver, bool is_recursive,
                                  std::vector<Package*>& roots) {
  std::set<std::string> children;
  bool has_go_files = false;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory, error)) {
    const std::string name = entry.path().filename().string();
    has_go_files = has_go_files || name.ends_with(".go");
    if (is_recursive && !entry.is_symlink(error) && entry.is_directory(error) && name != "vendor" &&
        name != "testdata" && !name.starts_with('.') && !name.starts_with('_')) {
      children.insert(name);
    }
  }
  if (!has_go_files && !is_recursive) {
    return make_bad_input_error(
        fmt::format("{} has no Go files", resolver != nullptr ? import_path : directory.string()),
        "append /... to select the packages below it");
  }
  if (has_go_files) {
    ModuleResolver* directory_resolver =
        resolver != nullptr ? resolver : TRY(get_module_resolver(directory));
    if (is_recursive && directory_resolver->is_ignored(directory)) return {};
    const std::string path =
        resolver != nullptr
            ? import_path
            : directory_resolver->find_import_path(directory).value_or(directory.string());
    if (!roots_.contains(path))
      roots.push_back(roots_[path] = &get_or_add_package(path, directory, *directory_resolver));
  }
  for (const std::string& child : children) {
    const std::string child_path = fmt::format("{}/{}", import_path, child);
    if (resolver != nullptr && fs::exists(directory / child / "go.mod", error) &&
        !resolver->has_module(child_path))
      continue;
    TRY(add_roots(directory / child, child_path, resolver, true, roots));
  }
  return {};
}

Result<ModuleResolver*> PackageLoader::get_module_resolver(const fs::path& directory) {
  const fs::path root = TRY(ModuleResolver::find_module_root(directory));
  if (!resolvers_.contains(root))
    resolvers_.emplace(root, TRY(ModuleResolver::load_modules(root, environment_)));
  return &resolvers_.at(root);
}

Package& PackageLoader::get_or_add_package(const std::string& import_path,
                                           const fs::path& directory, ModuleResolver& resolver) {
  return packages_.try_emplace(directory / "", import_path, directory, resolver).first->second;
}

Result<Package*> PackageLoader::load_import(const Import& import, const Package& importer) {
  const auto find_package = [&]() -> Result<Package*> {
    const auto root = roots_.find(import.path);
    Package& found =
        root != roots_.end()
            ? *root->second
            : get_or_add_package(import.path,
                                 TRY(importer.get_resolver().locate_package(import.path)),
                                 importer.get_resolver());
    TRY(found.read_files(environment_.tags, diagnostics_));
    return &found;
  };
  const auto [cached, is_inserted] = imports_.try_emplace({&importer.get_resolver(), import.path});
  if (is_inserted) cached->second = find_package();
  return cached->second;
}

Result<Package*> PackageLoader::load_package_by_qualifier(SourceFile& file,
                                                          std::string_view qualifier) {
  const auto [cached, is_inserted] = qualifiers_.try_emplace({&file, std::string(qualifier)});
  if (is_inserted) cached->second = search_imports(file, qualifier);
  return cached->second;
}

Result<Package*> PackageLoader::search_imports(SourceFile& file, std::string_view qualifier) {
  std::vector<const Import*> unnamed;
  for (const Import& import : file.get_imports()) {
    if (import.alias == qualifier) return load_import(import, file.get_package());
    if (import.alias.empty()) unnamed.push_back(&import);
  }
  // A package's name is declared only in its files. The most likely import is loaded first, to
  // avoid loading the others.
  const std::string last_element = fmt::format("/{}", qualifier);
  const auto is_likely = [&](const Import* import) {
    return ("/" + import->path).ends_with(last_element);
  };
  std::ranges::stable_sort(unnamed, std::greater(), [&](const Import* import) {
    return std::pair(is_likely(import), import->path.contains(qualifier));
  });
  for (const Import* import : unnamed) {
    auto loaded = load_import(*import, file.get_package());
    if (loaded ? (*loaded)->get_name() == qualifier : is_likely(import)) return loaded;
  }
  return make_bad_input_error(fmt::format("no imported package is named {}", qualifier),
                              "import it");
}

}  // namespace crdsmith::golang
