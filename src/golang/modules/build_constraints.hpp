#pragma once

#include <string_view>

#include "golang/modules/environment.hpp"

namespace crdsmith::golang {

// Returns whether go build includes a file named `file_name`: it is not a test, and not for another
// platform.
bool matches_file_name(std::string_view file_name, const BuildTags& tags);

// Returns whether `tags` satisfy the //go:build line of `source`, or else its // +build lines.
bool matches_build_constraints(std::string_view source, const BuildTags& tags);

}  // namespace crdsmith::golang
