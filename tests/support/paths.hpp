#pragma once

#include <string>
#include <string_view>

namespace crdsmith::testing {

extern const char* const kCrdsmith;

// Returns the path of the program `name` in the build directory.
std::string get_build_path(std::string_view name);
std::string get_source_path(std::string_view path);

}  // namespace crdsmith::testing
