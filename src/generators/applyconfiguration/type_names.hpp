#pragma once

#include <string>
#include <string_view>

#include "generators/applyconfiguration/aliased_imports.hpp"
#include "generators/applyconfiguration/model.hpp"

namespace crdsmith::generators {

// Returns `name` with its first letter in uppercase, if that is ASCII.
std::string to_exported_name(std::string_view name);

// Returns the name of the apply configuration of the API type `name`.
std::string format_apply_type_name(std::string_view name);

// Returns `type` in Go syntax, and adds the packages that it names to `imports`.
std::string format_api_type(const FieldType& type, AliasedImports& imports);

// Like `format_api_type`, but names the apply configuration of `type`, or of its element if it is a
// slice or a map. Deeper elements keep their API types.
std::string format_apply_type(const FieldType& type, AliasedImports& imports);

}  // namespace crdsmith::generators
