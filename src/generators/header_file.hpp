#pragma once

#include <string>

#include "base/error.hpp"

namespace crdsmith::generators {

// Returns the text of `header_file` with each " YEAR" replaced by a space and `year`. Returns an
// empty string if `header_file` is empty.
Result<std::string> read_header_file(const std::string& header_file, const std::string& year);

// As `read_header_file`, but adds a missing final line feed, without which the document separator
// would become part of a comment, and rejects a Go comment. controller-gen does neither.
Result<std::string> read_manifest_header(const std::string& header_file, const std::string& year,
                                         bool matches_controller_gen);

}  // namespace crdsmith::generators
