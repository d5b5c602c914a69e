#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "markers/registry.hpp"

namespace crdsmith::cli {

// The value is the number of times that -h or -w is repeated.
enum class HelpLevel : std::uint8_t { Usage = 1, Summary, Full, Json };

// A title and its markers or options.
using HelpCategory = std::pair<std::string, markers::Registry>;

// Prints the marker definitions of `categories`. `HelpLevel::Json` has the structure of
// controller-gen's JSON help. In text output, `prefix` precedes each name.
void print_marker_help(std::span<const HelpCategory> categories, HelpLevel level,
                       std::string_view prefix);

}  // namespace crdsmith::cli
