#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "markers/marker.hpp"
#include "markers/registry.hpp"

namespace crdsmith::markers {

// Returns the text, without "+", of a valid marker that has the effect of `suggestion`, or the
// reason why there is none. `text` is the text of `suggestion`.
using SuggestionCheck =
    std::function<Result<std::string>(const Marker& suggestion, const std::string& text)>;

// An unknown or misplaced marker.
struct Misuse {
  const MarkerDefinition* definition;  // The intended marker; null if no marker is similar.
  std::string message;
  std::string hint;
};

// Explains why the marker at `location` has no effect on `target`. A hint suggests only a marker
// that is valid for `target` and that `check`, if set, accepts. Returns `std::nullopt` if the
// marker belongs to another tool, or to a generator that is not in `registry`.
std::optional<Misuse> diagnose_misuse(const Registry& registry,
                                      const golang::SourceLocation& location, unsigned target,
                                      const SuggestionCheck& check);

}  // namespace crdsmith::markers
