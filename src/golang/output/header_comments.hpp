#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"

namespace crdsmith::golang {

// Returns `text` as gofmt formats it at the start of a file, before a blank line. The result is
// empty or ends with one line break. Returns an error if `text` contains tokens other than
// comments.
Result<std::string> format_header_comments(std::string_view text);

}  // namespace crdsmith::golang
