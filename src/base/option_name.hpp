#pragma once

#include <string>
#include <string_view>

namespace crdsmith {

// Returns the name that messages use for the option `name`, such as "allow_invalid". Until a
// formatter is set, returns the member name in the library's option
// structs.
std::string format_option(std::string_view name);

// Not thread-safe: must be called before any other thread starts.
void set_option_formatter(std::string (*formatter)(std::string_view name));

}  // namespace crdsmith
