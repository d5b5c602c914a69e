#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>
#include <vector>

#include "base/text.hpp"

// Reads the definitions of the commands, for --help, the shell completions and the man page.
namespace crdsmith::cli {

// Returns the flags and positional arguments that --help shows.
std::vector<const CLI::Option*> get_visible_options(const CLI::App& app);

// Returns the names of `option`, including the leading dashes. Returns an empty list for a
// positional argument.
std::vector<std::string> get_flag_names(const CLI::Option& option);

bool takes_value(const CLI::Option& option);

// Returns the values that `option` accepts, or an empty list if the values are unrestricted.
std::vector<std::string> get_allowed_values(const CLI::Option& option);

// Returns the placeholder for the value of `option`, such as "FILE". It is empty for a boolean flag
// and for a positional argument.
std::string get_value_name(const CLI::Option& option);

// Returns the description of `option`, followed by its constraints in parentheses.
std::string format_option_description(const CLI::Option& option);

// Returns a line "TEXT<tab>HELP" for each completion of the last of `words`, which are the
// arguments after the program's name. If the result is empty, the shell completes file names.
std::vector<std::string> get_completions(const CLI::App& program,
                                         std::span<const std::string> words);

// Returns the man page in roff.
std::string format_man_page(const CLI::App& program);

}  // namespace crdsmith::cli
