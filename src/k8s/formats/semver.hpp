#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.hpp"

// Error messages match the API server's.
namespace crdsmith::formats {

// A semantic version. Build metadata is omitted, because comparisons ignore it.
struct Semver {
  std::array<std::uint64_t, 3> numbers{};  // Major, minor and patch.
  std::vector<std::variant<std::uint64_t, std::string>> prerelease;

  std::strong_ordering operator<=>(const Semver& other) const;
  bool operator==(const Semver&) const = default;
};

Result<Semver> parse_semver(std::string_view text);
// Also accepts a "v" prefix, leading zeros, and fewer than three numbers.
Result<Semver> parse_loose_semver(std::string_view text);

}  // namespace crdsmith::formats
