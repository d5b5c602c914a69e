#pragma once

#include "base/diagnostic.hpp"
#include "cli/output/console.hpp"

namespace crdsmith::cli {

// Prints `diagnostics` to standard error and adds them to `results`. If any is an error, prints
// `results` in JSON format and returns the exit code; otherwise returns 0.
int report_diagnostics(const Diagnostics& diagnostics, Format format, Value& results);

}  // namespace crdsmith::cli
