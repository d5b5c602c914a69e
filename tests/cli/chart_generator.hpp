#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/text.hpp"

namespace crdsmith::testing {

struct RandomTemplate {
  std::string text;
  std::vector<std::string> comments;  // YAML and template comments, each unique.
  // True if the chart's values contain a value that the conversion changes.
  bool has_unconvertible_values = false;
  // True if the output of a template action contains indentation, or a key that the conversion
  // moves.
  bool has_hidden_output = false;
};

// Returns a Helm template of one Gadget in v1, with the name `g<seed>`. Its actions read the values
// a, b, c, text, number, mode, labels, hosts, ports and extra.
RandomTemplate make_random_template(std::uint32_t seed);

// Returns the named templates that the output of `make_random_template` includes.
std::string get_chart_helpers();

}  // namespace crdsmith::testing
