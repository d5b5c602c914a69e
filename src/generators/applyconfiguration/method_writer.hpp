#pragma once

#include <string>

#include "generators/applyconfiguration/aliased_imports.hpp"
#include "generators/applyconfiguration/model.hpp"

namespace crdsmith::generators {

// Appends the With and Get methods of `type` to `out`, including those for promoted fields. Each
// declaration starts with an empty line.
void write_apply_methods(const ApplyType& type, bool matches_controller_gen,
                         AliasedImports& imports, std::string& out);

}  // namespace crdsmith::generators
