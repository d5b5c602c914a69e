#pragma once

#include "generators/applyconfiguration/field_reader.hpp"

namespace crdsmith::generators {

// Sets `package.types` to the structs that are reachable from the enabled types of
// `package.source`, and `package.schema_roots` to the enabled types. The other members of `package`
// must be set.
void select_apply_types(GenerationContext& context, const ExternalApplyPackages& external_packages,
                        bool matches_controller_gen, ApplyPackage& package);

}  // namespace crdsmith::generators
