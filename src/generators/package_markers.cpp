#include "generators/package_markers.hpp"

namespace crdsmith::generators {
namespace {

// Shorter than a marker's name, so that a package with only a misspelled marker is checked too.
constexpr const char* kKubebuilderKeyword = "kubebuilder:";

}  // namespace

void register_package_marker(markers::Registry& registry, markers::MarkerDefinition definition) {
  registry.add_definition(std::move(definition));
  registry.add_package_keywords({kKubebuilderKeyword});
}

Result<std::vector<const markers::Marker*>> find_package_markers(GenerationContext& context,
                                                                 std::string_view name_prefix) {
  markers::MarkerCollector& collector = context.get_marker_collector();
  std::vector<const markers::Marker*> found;
  for (golang::Package* package : TRY(context.find_root_packages({kKubebuilderKeyword}))) {
    for (golang::SourceFile& file : package->get_files()) {
      if (file.contains_text(kKubebuilderKeyword))
        collector.check_package_markers(file, name_prefix);
    }
    if (!package->contains_any_keyword({std::string(name_prefix)})) continue;
    for (const markers::Marker& marker : collector.get_package_markers(*package)) {
      if (marker.definition->name.starts_with(name_prefix)) found.push_back(&marker);
    }
  }
  return found;
}

}  // namespace crdsmith::generators
