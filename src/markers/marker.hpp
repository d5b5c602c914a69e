#pragma once

#include <string_view>
#include <vector>

#include "golang/source_file.hpp"
#include "markers/definition.hpp"

namespace crdsmith::markers {

// One use of a marker in Go source.
struct Marker {
  const MarkerDefinition* definition;
  Value arguments;
  golang::SourceLocation location;  // Includes the "+".
  // The marker belongs to a commented-out field or type. As in controller-gen it applies to the
  // next declaration, but its errors are not reported.
  bool is_on_commented_out_code = false;

  // Reports the error in `result`, if any, at this marker.
  void report_if_error(const Result<>& result) const;
};

// Sorted in the order of application.
using MarkerList = std::vector<Marker>;

// Returns the first marker named `name`, or null if there is none.
const Marker* find_marker(const MarkerList& markers, std::string_view name);

}  // namespace crdsmith::markers
