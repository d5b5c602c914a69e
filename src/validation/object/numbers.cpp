#include "validation/object/numbers.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "k8s/release_changes.hpp"

namespace crdsmith::validation {

std::int64_t truncate_to_int64(double real) {
  return std::abs(real) < 0x1p63 ? static_cast<std::int64_t>(real)
                                 : std::numeric_limits<std::int64_t>::min();
}

bool is_integer_within_tolerance(double real, k8s::KubernetesVersion kubernetes_version) {
  constexpr double kMaxRelativeError = 1e-9;
  if (!(std::abs(real) < 0x1p53)) return false;
  const double integral_part = std::trunc(real);
  if (real == integral_part) return true;
  if (k8s::has_change(kubernetes_version, k8s::Change::MultipleOfRounding))
    return std::abs(real - std::round(real)) < kMaxRelativeError * std::abs(std::round(real));
  return integral_part > 0 && (real - integral_part) / (real + integral_part) < kMaxRelativeError;
}

bool is_multiple_within_tolerance(double real, double factor,
                                  k8s::KubernetesVersion kubernetes_version) {
  return is_integer_within_tolerance(factor < 1 ? 1 / factor * real : real / factor,
                                     kubernetes_version);
}

NumericRange get_numeric_range(std::string_view type, std::string_view format,
                               k8s::KubernetesVersion kubernetes_version) {
  if (!k8s::has_change(kubernetes_version, k8s::Change::NumericFormats))
    return NumericRange::Unlimited;
  if (type == "integer") return format == "int32" ? NumericRange::Int32 : NumericRange::Int64;
  return type == "number" && format == "float" ? NumericRange::Float32 : NumericRange::Unlimited;
}

bool fits_numeric_range(const Value& number, NumericRange range) {
  // The smallest magnitude that rounds to infinity as a 32-bit float.
  constexpr double kFloat32Overflow = 0x1p128 - 0x1p103;
  if (range == NumericRange::Unlimited) return true;
  const double real = number.real();
  if (range == NumericRange::Float32) return std::abs(real) < kFloat32Overflow;
  if (number.type() == Value::Type::Integer)
    return range == NumericRange::Int64 || std::in_range<std::int32_t>(number.integer());
  // The API server parses the shortest decimal representation, which overflows int64 even for
  // -2^63.
  return real == std::trunc(real) && std::abs(real) < 0x1p63 &&
         fits_numeric_range(truncate_to_int64(real), range);
}

bool is_numeric_format(std::string_view type, std::string_view format) {
  return (type == "integer" && (format == "int32" || format == "int64")) ||
         (type == "number" && (format == "float" || format == "double"));
}

}  // namespace crdsmith::validation
