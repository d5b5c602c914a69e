#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "sampling/samples.hpp"

namespace crdsmith::sampling {
namespace {

// Represents every 64-bit integer and every double exactly.
using Exact = long double;

constexpr std::size_t kMaxFactors = 4;
// This many consecutive multiples of a factor include one that is not a multiple of the other
// factors, if such a value exists.
constexpr int kMultipleCount = 10;
constexpr double kFactorScale = 1e6;

// Adds the least common multiple of each subset of `factors`, in millionths, to `steps`. Returns
// false if a multiple is not representable or the count exceeds the limit.
bool collect_least_common_multiples(const std::set<double>& factors,
                                    std::set<std::int64_t>& steps) {
  for (const double factor : factors) {
    const double scaled = factor * kFactorScale;
    if (scaled < 1 || scaled > 1e18 || std::abs(scaled - std::round(scaled)) > 1e-3) return false;
    const std::int64_t scaled_factor = std::llround(scaled);
    for (const std::int64_t step : std::set(steps)) {
      std::int64_t common_multiple = 0;
      if (__builtin_mul_overflow(step / std::gcd(step, scaled_factor), scaled_factor,
                                 &common_multiple))
        return false;
      steps.insert(common_multiple);
    }
    steps.insert(scaled_factor);
    if (steps.size() > (2U << kMaxFactors)) return false;
  }
  return true;
}

}  // namespace

void add_numbers(const BoundaryValues& boundaries, bool only_integers, Samples& samples) {
  std::set<Exact> boundaries_and_zero = {0};
  for (const Value& constant : boundaries.constants) {
    if (constant.is_number())
      boundaries_and_zero.insert(constant.type() == Value::Type::Real ? Exact(constant.real())
                                                                      : Exact(constant.integer()));
  }
  std::set<std::int64_t> steps = {static_cast<std::int64_t>(kFactorScale)};
  // The API server truncates the factor when it validates an integer.
  std::set<double> factors = boundaries.factors;
  for (const double factor : boundaries.factors) factors.insert(std::max(1.0, std::trunc(factor)));
  if (!collect_least_common_multiples(factors, steps)) samples.are_complete = false;

  std::set<Exact> points = boundaries_and_zero;
  const int multiple_count = boundaries.factors.empty() ? 2 : kMultipleCount;
  for (const Exact boundary : boundaries_and_zero) {
    for (const std::int64_t millionths : steps) {
      const Exact step = Exact(millionths) / kFactorScale;
      for (int i = -multiple_count; i <= multiple_count; ++i)
        points.insert((std::trunc(boundary / step) + i) * Exact(millionths) / kFactorScale);
    }
  }
  if (!only_integers) {
    const std::vector<Exact> edges(points.begin(), points.end());
    for (std::size_t i = 1; i < edges.size(); ++i) {
      for (const Exact fraction : {0.5L, 0.1234567L})
        points.insert(edges[i - 1] + (edges[i] - edges[i - 1]) * fraction);
    }
  }
  // Orders integers before fractions, then 1, 0, 2, -1 and so on, then by shortest representation.
  std::vector<Exact> ordered(points.begin(), points.end());
  std::ranges::stable_sort(ordered, {}, [](Exact point) {
    return std::tuple(point != std::trunc(point), 2 * point != std::trunc(2 * point), point < 0,
                      std::abs(point - 0.9L));
  });
  for (const Exact point : ordered) {
    if (point == std::trunc(point) && point >= -0x1p63L && point < 0x1p63L) {
      samples.add_value(static_cast<std::int64_t>(point));
    } else if (!only_integers) {
      samples.add_value(static_cast<double>(point));
    }
  }
}

}  // namespace crdsmith::sampling
