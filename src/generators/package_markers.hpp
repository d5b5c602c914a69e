#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "generators/generator.hpp"

namespace crdsmith::generators {

// Registers `definition`, which must be a package-level marker in the kubebuilder: namespace, for
// `find_package_markers`.
void register_package_marker(markers::Registry& registry, markers::MarkerDefinition definition);

// Returns the package-level markers of the root packages whose names start with `name_prefix`, in
// package order and then in source order. Reports the misspelled and misplaced ones.
Result<std::vector<const markers::Marker*>> find_package_markers(GenerationContext& context,
                                                                 std::string_view name_prefix);

}  // namespace crdsmith::generators
