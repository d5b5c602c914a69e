#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "k8s/kubernetes_version.hpp"

namespace crdsmith::sampling {

// Patterns that over-approximate and under-approximate a string format.
struct FormatBounds {
  std::string_view format;  // The format name without dashes.
  const char* example;
  const char* superset_pattern;  // Every valid string matches this pattern.
  const char* subset_pattern;    // Every match is valid. Null if `superset_pattern` is exact.
  std::optional<std::int64_t> max_length;  // If set, a longer string is invalid even if it matches.
};

std::span<const FormatBounds> list_format_bounds();
// Returns edge cases for `format`: valid strings with uncommon syntax, and invalid strings that are
// similar to valid ones.
std::span<const char* const> get_edge_cases(std::string_view format);
// Returns null if `format` accepts every string on `kubernetes_version`.
const FormatBounds* find_format_bounds(
    std::string_view format, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::sampling
