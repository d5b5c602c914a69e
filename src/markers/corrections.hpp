#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "markers/registry.hpp"

namespace crdsmith::markers {

// A registered marker that an unknown marker is probably a misspelling of.
struct Correction {
  const MarkerDefinition* definition;
  std::string text;  // The name of `definition` with the arguments of the unknown marker.
};

// Returns the corrections with the least edit distance from the unknown marker `text`, or an empty
// list if no registered marker is similar. Does not check the arguments.
std::vector<Correction> find_corrections(const Registry& registry, std::string_view text);

}  // namespace crdsmith::markers
