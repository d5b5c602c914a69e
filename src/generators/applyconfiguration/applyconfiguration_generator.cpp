#include "generators/applyconfiguration/applyconfiguration_generator.hpp"

namespace crdsmith::generators {

void ApplyConfigurationGenerator::register_markers(markers::Registry&) const {}

Result<std::vector<GeneratedFile>> ApplyConfigurationGenerator::generate(GenerationContext&) {
  return make_bad_input_error("apply configurations are not implemented");
}

}  // namespace crdsmith::generators
