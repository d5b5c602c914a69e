#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace crdsmith::cel {

// Returns at most two of `declared_names`, which the API server suggests for the undeclared `name`.
// Returns only `name` if `declared_names` contains `name`.
std::vector<std::string_view> find_similar_names(std::string_view name,
                                                 std::span<const std::string_view> declared_names);

// Returns the text that follows "undeclared reference to 'NAME'", which may be empty.
std::string format_suggestions(std::string_view name,
                               std::span<const std::string_view> similar_names);

}  // namespace crdsmith::cel
