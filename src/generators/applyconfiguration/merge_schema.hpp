#pragma once

#include <span>
#include <string>

#include "generators/applyconfiguration/model.hpp"
#include "generators/crd/schema_builder.hpp"

namespace crdsmith::generators {

// Returns the name of `decl` in the schema, such as "io.k8s.api.core.v1.Pod".
std::string format_schema_type_name(const golang::TypeDecl& decl);

// Returns the YAML schema, in the format of structured-merge-diff, of `roots` and the types that
// they refer to. Extract functions interpret managedFields with it. `builder` must have the option
// `keeps_references`. Reports errors at their source.
std::string format_merge_schema(std::span<const SchemaRoot> roots, SchemaBuilder& builder,
                                bool matches_controller_gen);

}  // namespace crdsmith::generators
