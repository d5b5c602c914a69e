#pragma once

#include <CLI/CLI.hpp>
#include <memory>

namespace crdsmith::cli {

// Returns the formatter of --help. It prints an option's constraints in its description, instead
// of CLI11's notation. A subcommand inherits the formatter that its parent has when it is added.
std::shared_ptr<CLI::FormatterBase> make_help_formatter();

}  // namespace crdsmith::cli
