#pragma once

#include <optional>

#include "generators/crd/schema_node.hpp"
#include "generators/crd/schema_options.hpp"
#include "golang/types/type_system.hpp"

// Finds and reports types whose schema is derived from the Go type although a marshal method
// determines their JSON.
namespace crdsmith::generators {

// Returns the marshaler of `named`, or `std::nullopt` if it has no marshaler or its schema `node`
// declares the JSON type.
std::optional<CustomMarshaler> find_custom_marshaler(golang::TypeSystem& types,
                                                     const golang::ResolvedType& named,
                                                     const SchemaNode& node);

// Reports `marshaler` at its declaration if the declaration is in a main module, or else at `use`.
void report_custom_marshaler(const CustomMarshaler& marshaler, const golang::SourceLocation& use,
                             const SchemaOptions& options);

// Reports the custom marshalers that `node` or its elements refer to, unless a marker there
// declares the JSON type.
void check_marshaler_uses(const SchemaNode& node, const SchemaOptions& options);
// Calls `check_marshaler_uses` for the list items and map values of `node`.
void check_element_marshalers(const SchemaNode& node, const SchemaOptions& options);

}  // namespace crdsmith::generators
