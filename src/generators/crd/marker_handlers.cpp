#include "generators/crd/marker_handlers.hpp"

#include <algorithm>
#include <ranges>

namespace crdsmith::generators {

const std::vector<MarkerHandler>& get_marker_handlers() {
  static const std::vector<MarkerHandler> kHandlers = [] {
    std::vector<MarkerHandler> handlers = make_crd_handlers();
    handlers.append_range(std::views::as_rvalue(make_schema_handlers()));
    std::ranges::sort(handlers, {}, &MarkerHandler::name);
    return handlers;
  }();
  return kHandlers;
}

const MarkerHandler* find_marker_handler(const markers::Marker& marker) {
  return find_marker_handler(marker.definition->name);
}

const MarkerHandler* find_marker_handler(std::string_view name) {
  const std::vector<MarkerHandler>& handlers = get_marker_handlers();
  const auto found = std::ranges::lower_bound(handlers, name, {}, &MarkerHandler::name);
  return found != handlers.end() && found->name == name ? &*found : nullptr;
}

}  // namespace crdsmith::generators
