#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"

// Non-template wrappers of CLI11, so that a caller instantiates none of its templates.
// `value_name` is the placeholder in --help, such as "FILE".
namespace crdsmith::cli {

CLI::Option* add_boolean_flag(CLI::App& app, const std::string& name, bool& value,
                              const std::string& help);

CLI::Option* add_string_option(CLI::App& app, const std::string& name,
                               const std::string& value_name, std::string& value,
                               const std::string& help);

// The option may be repeated, and takes one argument each time.
CLI::Option* add_list_option(CLI::App& app, const std::string& name, const std::string& value_name,
                             std::vector<std::string>& values, const std::string& help);

// `store` may throw CLI::ValidationError.
CLI::Option* add_string_callback(CLI::App& app, const std::string& name,
                                 const std::string& value_name, const std::string& help,
                                 const std::function<void(const std::string&)>& store);

// As `add_list_option`, but calls `store` once with all values.
CLI::Option* add_list_callback(CLI::App& app, const std::string& name,
                               const std::string& value_name, const std::string& help,
                               const std::function<void(const std::vector<std::string>&)>& store);

CLI::Option* add_duration_option(CLI::App& app, const std::string& name, const std::string& help,
                                 std::function<void(Duration)> store);

// Makes `option` reject a value that is not in `values`. --help and the shell completions list
// `values`.
void restrict_values(CLI::Option& option, const std::vector<std::string>& values);

}  // namespace crdsmith::cli
