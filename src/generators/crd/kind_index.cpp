#include "generators/crd/kind_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "generators/crd/marker_handlers.hpp"
#include "generators/crd/marker_suggestions.hpp"

namespace crdsmith::generators {

namespace {

// A package that contains neither string defines no API, and is never parsed.
std::vector<std::string> get_api_keywords() { return {"+groupName", "+kubebuilder:object:root"}; }

}  // namespace

void KindIndex::register_markers(markers::Registry& registry) {
  for (const MarkerHandler& handler : get_marker_handlers()) {
    registry.add_definition(
        {handler.name, handler.targets, handler.parameters, handler.help, handler.order});
  }
  registry.reserve_namespace("kubebuilder:");
  registry.add_package_keywords(get_api_keywords());
}

const markers::Marker* KindIndex::find_group_marker(golang::Package& package) {
  const markers::MarkerList& markers = markers_.get_package_markers(package);
  return markers::find_marker(markers, "kubebuilder:skip") != nullptr
             ? nullptr
             : markers::find_marker(markers, "groupName");
}

Result<std::vector<ApiKind>> KindIndex::find_kinds() {
  roots_ = TRY(context_.find_root_packages(get_api_keywords()));
  std::map<std::string, ApiKind> kinds;
  for (golang::Package* package : roots_) {
    if (markers::find_marker(markers_.get_package_markers(*package), "kubebuilder:skip") != nullptr)
      continue;
    const markers::Marker* group = find_group_marker(*package);
    for (golang::SourceFile& file : package->get_files()) {
      const bool is_checked = package->is_in_main_module();
      if (is_checked) markers_.check_package_markers(file);
      if (!is_checked && !file.contains_text("ObjectMeta")) continue;
      for (const golang::TypeDecl* decl : file.get_all_types()) {
        if (is_checked) {
          builder_.get_markers(*decl);
          markers_.check_field_markers(decl->type, file, make_suggestion_check(types_, file));
        }
        if (!decl->parameters.empty() ||
            !types_.is_kubernetes_object(golang::ResolvedType::from_declaration(*decl).type))
          continue;
        if (group == nullptr || group->arguments.text().empty()) {
          file.report_diagnostic(
              decl->name,
              fmt::format("no CRD is generated for {}, because its package has no API group",
                          decl->name),
              "put // +groupName=GROUP above the package clause, or +kubebuilder:skip",
              Diagnostic::Severity::Warning);
          continue;
        }
        const std::string& name = group->arguments.text();
        kinds.try_emplace(fmt::format("{}.{}", decl->name, name), name, std::string(decl->name));
      }
    }
  }
  return std::vector(std::from_range, std::views::values(kinds));
}

std::vector<KindVersion> KindIndex::get_versions(const ApiKind& kind) {
  std::set<golang::Package*> packages = builder_.get_used_packages();
  packages.insert_range(roots_);
  std::vector<KindVersion> versions;
  for (golang::Package* package : packages) {
    const markers::Marker* group = find_group_marker(*package);
    if (group == nullptr || group->arguments.text() != kind.group) continue;
    const golang::TypeDecl* decl = package->find_type(kind.name);
    if (decl == nullptr) continue;
    const markers::Marker* version_marker =
        markers::find_marker(markers_.get_package_markers(*package), "versionName");
    versions.emplace_back(version_marker != nullptr ? version_marker->arguments.text()
                                                    : std::string(package->get_name()),
                          decl);
  }
  std::ranges::sort(versions, {}, [](const KindVersion& version) {
    return std::tie(version.name, version.decl->file->get_package().get_import_path());
  });
  return versions;
}

}  // namespace crdsmith::generators
