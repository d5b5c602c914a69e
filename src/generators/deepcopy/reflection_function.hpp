#pragma once

#include <string>
#include <string_view>

namespace crdsmith::generators::deepcopy {

inline constexpr std::string_view kReflectionFunctionName = "deepCopyByReflection";

// Returns the Go function that copies values for which no static statements can be written: those
// of type parameters, empty interfaces, and types that the package cannot name. `reflect_alias` is
// the file's name for the package reflect.
std::string format_reflection_function(std::string_view reflect_alias);

}  // namespace crdsmith::generators::deepcopy
