#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "markers/arguments.hpp"

namespace crdsmith::markers {

// Bit flags for the declarations that a marker may annotate. A kind is also a type.
enum Target : std::uint8_t { kPackage = 1, kType = 2, kKind = 4, kField = 8 };

// The syntax of a marker. The generator that registers it implements its effect.
struct MarkerDefinition {
  std::string name;
  unsigned targets = 0;
  std::vector<Parameter> parameters;
  std::string help;
  int order = 0;  // Markers apply in ascending `order`, and then in source order.
};

inline bool has_named_parameters(const MarkerDefinition& definition) {
  return !definition.parameters.empty() && !definition.parameters.front().name.empty();
}

// Returns the name and parameters of `definition`, as in "listType=TEXT".
std::string format_usage(const MarkerDefinition& definition);

// Returns the text after the "+" of a marker comment, or an empty string for any other `comment`.
std::string_view get_marker_text(std::string_view comment);

}  // namespace crdsmith::markers
