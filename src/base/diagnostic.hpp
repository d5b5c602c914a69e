#pragma once

#include <cstdint>
#include <set>
#include <string>

namespace crdsmith {

// An error or warning at one location in a source file.
struct Diagnostic {
  enum class Severity : std::uint8_t { Error, Warning };

  std::string file;  // Empty if there is no location.
  std::uint32_t line = 0;
  std::uint32_t column = 0;  // The column is counted in bytes.
  std::string message;
  std::string hint;
  std::string source_line;
  Severity severity = Severity::Error;

  auto operator<=>(const Diagnostic&) const = default;
};

// Sorted by location, without duplicates.
using Diagnostics = std::set<Diagnostic>;

inline bool has_errors(const Diagnostics& diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Diagnostic::Severity::Error) return true;
  }
  return false;
}

}  // namespace crdsmith
