#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace crdsmith::client {

// Returns the text of each warning with the code 299 in the value of a Warning header (RFC 7234).
// Parsing stops at the first malformed warning.
std::vector<std::string> parse_warning_header(std::string_view header);

}  // namespace crdsmith::client
