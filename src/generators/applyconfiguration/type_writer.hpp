#pragma once

#include <string>

#include "generators/applyconfiguration/aliased_imports.hpp"
#include "generators/applyconfiguration/model.hpp"

namespace crdsmith::generators {

// Appends the struct, the constructor and the Extract functions of `type` to `out`, formatted as by
// gofmt. Each declaration starts with an empty line.
void write_apply_type(const ApplyType& type, const ApplyPackage& package, AliasedImports& imports,
                      std::string& out);

}  // namespace crdsmith::generators
