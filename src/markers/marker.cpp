#include "markers/marker.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::markers {

void Marker::report_if_error(const Result<>& result) const {
  if (result || is_on_commented_out_code) return;
  location.report_error(fmt::format("+{}: {}", definition->name, result.error().message),
                        result.error().hint);
}

const Marker* find_marker(const MarkerList& markers, std::string_view name) {
  const auto found = std::ranges::find(
      markers, name, [](const Marker& marker) -> auto& { return marker.definition->name; });
  return found != markers.end() ? &*found : nullptr;
}

}  // namespace crdsmith::markers
