#include "generators/deepcopy/object_markers.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace crdsmith::generators::deepcopy {
namespace {

constexpr const char* kGenerateMarker = "kubebuilder:object:generate";
constexpr const char* kRootMarker = "kubebuilder:object:root";
constexpr const char* kLegacyGenerateMarker = "k8s:deepcopy-gen";
constexpr const char* kLegacyInterfacesMarker = "k8s:deepcopy-gen:interfaces";

bool is_package_enabled(const markers::MarkerList& markers) {
  if (const auto* marker = markers::find_marker(markers, kGenerateMarker))
    return marker->arguments.is_true();
  const auto* legacy = markers::find_marker(markers, kLegacyGenerateMarker);
  return legacy != nullptr && (legacy->arguments.text() + ",").starts_with("package,");
}

bool is_runtime_object(const markers::MarkerList& markers) {
  if (const auto* marker = markers::find_marker(markers, kRootMarker))
    return marker->arguments.is_true();
  return std::ranges::any_of(markers, [](const markers::Marker& marker) {
    return marker.definition->name == kLegacyInterfacesMarker &&
           std::ranges::contains(
               split_nonempty_parts(replace_all(marker.arguments.text(), "\"", ""), ','),
               "k8s.io/apimachinery/pkg/runtime.Object");
  });
}

}  // namespace

std::vector<std::string> get_package_keywords() {
  return {"+kubebuilder:object", "+k8s:deepcopy-gen"};
}

void register_object_markers(markers::Registry& registry) {
  using enum markers::Parameter::Type;
  using markers::kPackage;
  using markers::kType;
  registry.add_definition(
      {kGenerateMarker,
       kPackage | kType,
       {{"", Boolean}},
       "Generates DeepCopy methods for this type, or for each exported type of this package."});
  registry.add_definition(
      {kRootMarker,
       kType,
       {{"", Boolean}},
       "Generates DeepCopy methods and DeepCopyObject, so that the type is a runtime.Object."});
  registry.add_definition({kLegacyGenerateMarker,
                           kPackage | kType,
                           {{"", Raw}},
                           "Older form of +kubebuilder:object:generate: package on a package, true "
                           "or false on a type."});
  registry.add_definition({kLegacyInterfacesMarker,
                           kType,
                           {{"", Raw}},
                           "Older form of +kubebuilder:object:root, with the value "
                           "k8s.io/apimachinery/pkg/runtime.Object."});
  registry.add_package_keywords(get_package_keywords());
}

TypeSelection get_type_selection(markers::MarkerCollector& collector,
                                 const golang::TypeDecl& type) {
  const markers::MarkerList markers = collector.get_type_markers(type, markers::kType);
  TypeSelection selection{.is_runtime_object = is_runtime_object(markers)};
  if (const auto* marker = markers::find_marker(markers, kGenerateMarker)) {
    selection.is_enabled = marker->arguments.is_true();
  } else if (const auto* legacy = markers::find_marker(markers, kLegacyGenerateMarker)) {
    selection.is_enabled = legacy->arguments.text() == "true";
  } else {
    selection.is_enabled =
        selection.is_runtime_object ||
        is_package_enabled(collector.get_package_markers(type.file->get_package()));
  }
  return selection;
}

}  // namespace crdsmith::generators::deepcopy
