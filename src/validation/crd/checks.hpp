#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>

#include "schema/schema.hpp"
#include "validation/crd/field_context.hpp"
#include "validation/object/compiled_schema.hpp"

// The stages of `check_crd`. Each takes a part of a decoded CRD.
namespace crdsmith::validation::crd {

inline constexpr std::array<std::string_view, 3> kJunctors = {"allOf", "anyOf", "oneOf"};

// Returns the schema of the property `name`, which `compiled` must declare. It may be apiVersion,
// kind or metadata.
inline const CompiledSchema& get_property_schema(const CompiledSchema& compiled,
                                                 std::string_view name) {
  return *std::ranges::lower_bound(compiled.properties, name, {}, [](const auto& entry) {
            return entry.first;
          })->second;
}

// Whether field paths follow the API server's internal CRD type or the manifest.
enum class PathStyle : std::uint8_t { Server, Manifest };

// Defined in metadata.cpp.
void check_metadata(const FieldContext& crd);

// Defined in versions.cpp.
void check_version_list(const FieldContext& spec, PathStyle path_style);
void check_subresources_and_columns(const FieldContext& spec, PathStyle path_style);
// Also checks the selectable fields, which depend on the schemas.
void check_version_schemas(const FieldContext& spec, PathStyle path_style,
                           const std::function<bool(const Value& version)>& is_selected);

// Defined in names.cpp.
void check_approval(const FieldContext& crd);
void check_names(const FieldContext& spec);

// Defined in conversion.cpp.
void check_conversion(const FieldContext& conversion);

// Defined in version_fields.cpp.
void check_deprecation(const FieldContext& version);
void check_subresources(const FieldContext& subresources);
void check_columns(const FieldContext& columns);
void check_selectable_fields(const FieldContext& fields, const schema::Schema& root);

// Defined in structural.cpp. Returns the error that prevents converting `node` to a structural
// schema, or an empty string.
std::string find_structural_conversion_error(const FieldContext& node);
void check_structure(const FieldContext& root, const CompiledSchema& compiled);

// Defined in defaults.cpp. The schema `root` must be structural.
void check_defaults(const FieldContext& root, const CompiledSchema& compiled);
// Returns whether `node` or a descendant has a default.
bool has_default(const Value& node);
// Checks only the default of `node`, which must be outside any metadata.
void check_node_default(const FieldContext& node, const CompiledSchema& compiled);

// Defined in list_types.cpp.
void check_list_and_map_types(const FieldContext& node);

// Defined in rules.cpp.
void check_validation_rule_fields(const FieldContext& node, const CompiledSchema* compiled);
// `uncorrelatable` is the path of an enclosing list whose items have no old value, or empty.
void compile_rules(const FieldContext& node, const CompiledSchema& compiled,
                   std::string_view uncorrelatable);

// Defined in keywords.cpp. Runs every check of an openAPIV3Schema, in the API server's order.
void check_schema(const FieldContext& root, bool has_status);

}  // namespace crdsmith::validation::crd
