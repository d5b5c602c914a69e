#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "k8s/kubernetes_version.hpp"

namespace crdsmith::formats {

// An exact quantity such as "1.5Gi" or "100m". Error messages match the API server's.
class Quantity {
 public:
  // The maximum digit count of a sum.
  static constexpr std::int64_t kMaxDigits = 1000;

  explicit Quantity(std::int64_t value = 0);
  static Result<Quantity> parse(std::string_view text,
                                k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

  int get_sign() const { return digits_.empty() ? 0 : is_negative_ ? -1 : 1; }
  // As in the API server, the result depends on the notation: "1000m" and "1.5Ki" are not integers.
  std::optional<std::int64_t> to_integer() const;
  double to_double() const;

  Quantity negate() const;
  Result<Quantity> add(const Quantity& other,
                       k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion) const;
  std::strong_ordering operator<=>(const Quantity& other) const;
  bool operator==(const Quantity& other) const { return std::is_eq(*this <=> other); }

 private:
  std::optional<std::int64_t> get_mantissa() const;
  std::strong_ordering compare_magnitude(const Quantity& other) const;
  // Returns the same quantity with `exponent`, which must not exceed the current exponent.
  Result<Quantity> rescale_digits_to_exponent(std::int64_t exponent) const;
  // Rounds away from zero to a multiple of 10^`exponent`. Does nothing if the current exponent is
  // not lower.
  void round_up_digits_to_exponent(std::int64_t exponent);
  Result<Quantity> add_quantity_unrounded(const Quantity& other) const;

  bool is_negative_ = false;
  std::string digits_;  // Without leading zeros; empty for zero.
  std::int64_t exponent_ = 0;
  bool is_compact_ = true;  // Whether the API server represents the value as an int64.
};

}  // namespace crdsmith::formats
