#pragma once

#include <optional>

#include "generators/crd/schema_node.hpp"
#include "generators/crd/schema_options.hpp"
#include "golang/types/type_system.hpp"

namespace crdsmith::generators {

// Returns the predefined schema of a Kubernetes type whose JSON differs from its fields, or
// `std::nullopt` for any other `type`.
std::optional<SchemaNode> find_known_schema(const golang::ResolvedType& type,
                                            const SchemaOptions& options);

}  // namespace crdsmith::generators
