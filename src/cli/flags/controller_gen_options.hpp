#pragma once

#include <string>
#include <vector>

#include "operations/generate.hpp"

namespace crdsmith::cli {

// Returns controller-gen's options, which have the syntax of markers. Includes the per-generator
// output rules only if `includes_generator_rules` is true; the default output rules are always
// included.
markers::Registry make_controller_gen_option_registry(bool includes_generator_rules);

// Converts the `arguments` of a controller-gen command line to a GenerateRequest. The package
// patterns are the only source option that is set in the request.
Result<operations::GenerateRequest> parse_controller_gen_options(
    const std::vector<std::string>& arguments);

// Returns the name and the markers of each generator that `arguments` select, or of all generators
// if they select none. Required generator options may be missing.
Result<std::vector<std::pair<std::string, markers::Registry>>> get_generator_markers(
    const std::vector<std::string>& arguments);

}  // namespace crdsmith::cli
