#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

// The saturating arithmetic of the API server's static cost estimate.
namespace crdsmith::cel::cost {

// The value of a size that is not known, and of a cost that overflowed.
inline constexpr std::uint64_t kUnbounded = std::numeric_limits<std::uint64_t>::max();

// Bounds on the number of bytes of a string, items of a list or entries of a map.
struct Size {
  std::uint64_t min = 0;
  std::uint64_t max = kUnbounded;
};

inline Size make_fixed_size(std::uint64_t size) { return {size, size}; }
inline Size merge_sizes(Size first, Size second) {
  return {std::min(first.min, second.min), std::max(first.max, second.max)};
}

inline std::uint64_t add_saturated(std::uint64_t first, std::uint64_t second) {
  return first > kUnbounded - second ? kUnbounded : first + second;
}
inline std::uint64_t multiply_saturated(std::uint64_t first, std::uint64_t second) {
  return second != 0 && first > kUnbounded / second ? kUnbounded : first * second;
}

// Returns `value` times `factor` in floating point, rounded up.
inline std::uint64_t scale_saturated(std::uint64_t value, double factor) {
  const double product = std::ceil(static_cast<double>(value) * factor);
  return product >= 0x1p64 ? kUnbounded : static_cast<std::uint64_t>(product);
}

}  // namespace crdsmith::cel::cost
