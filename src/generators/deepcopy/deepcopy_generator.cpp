#include "generators/deepcopy/deepcopy_generator.hpp"

namespace crdsmith::generators {

void DeepCopyGenerator::register_markers(markers::Registry& /*registry*/) const {}

Result<std::vector<GeneratedFile>> DeepCopyGenerator::generate(GenerationContext& /*context*/) {
  return make_bad_input_error("the object generator is not implemented");
}

}  // namespace crdsmith::generators
