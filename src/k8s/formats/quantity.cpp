#include "k8s/formats/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <limits>
#include <utility>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/numbers.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::formats {
namespace {

constexpr std::int64_t kNano = -9;
constexpr const char* kMalformed =
    "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";

constexpr const char* kInvalidSuffix = "unable to parse quantity's suffix";

struct Suffix {
  std::int64_t power_of_ten = 0;
  std::int32_t power_of_two = 0;
};

Result<Suffix> parse_suffix(std::string_view text) {
  std::string_view rest = text;
  consume_matching_prefix(rest,
                          [](char c) { return std::string_view("eEinumkKMGTP").contains(c); });
  if (!consume_prefix(rest, "-")) consume_prefix(rest, "+");
  if (!std::ranges::all_of(rest, is_digit)) {
    return make_bad_input_error(kMalformed);
  }
  if (text.empty()) return Suffix{};
  constexpr std::string_view kDecimal = "num kMGTPE";
  constexpr std::string_view kBinary = "KMGTPE";
  if (text.size() == 1 && kDecimal.contains(text)) {
    return Suffix{.power_of_ten = 3 * static_cast<int>(kDecimal.find(text)) - 9};
  }
  if (text.substr(1) == "i" && kBinary.contains(text.front())) {
    return Suffix{.power_of_two = 10 * static_cast<int>(kBinary.find(text.front())) + 10};
  }
  const auto power = parse_go_int(text.substr(1));
  if (!power || (text.front() != 'e' && text.front() != 'E')) {
    return make_bad_input_error(kInvalidSuffix);
  }
  return Suffix{.power_of_ten = *power};
}

std::string strip_leading_zeros(std::string digits) {
  digits.erase(0, digits.find_first_not_of('0'));
  return digits;
}

// Returns `left * factor + right * sign` in decimal digits. The result must not be negative.
std::string multiply_add_digits(std::string_view left, std::int64_t factor, std::string_view right,
                                int sign) {
  const auto take_last = [](std::string_view& digits) -> __int128 {
    if (digits.empty()) return 0;
    const char last = digits.back();
    digits.remove_suffix(1);
    return last - '0';
  };
  std::string digits;
  for (__int128 carry = 0; !left.empty() || !right.empty() || carry > 0;) {
    carry += take_last(left) * factor + take_last(right) * sign;
    const int digit = static_cast<int>((carry + 10) % 10);
    digits += static_cast<char>('0' + digit);
    carry = (carry - digit) / 10;
  }
  std::ranges::reverse(digits);
  return strip_leading_zeros(std::move(digits));
}

// Rounds as Go's math.Pow10 does, which multiplies two values from lookup tables.
double get_power_of_ten(std::int64_t power) {
  const auto exact = [](std::int64_t exponent) {
    return parse_go_double(fmt::format("1e{}", exponent))
        .value_or(std::numeric_limits<double>::infinity());
  };
  const double coarse = exact(power / 32 * 32);
  const double fine = exact(std::abs(power) % 32);
  return power < 0 ? coarse / fine : coarse * fine;
}

}  // namespace

Quantity::Quantity(std::int64_t value)
    : is_negative_(value < 0),
      digits_(strip_leading_zeros(std::to_string(value).substr(value < 0 ? 1 : 0))) {}

Result<Quantity> Quantity::parse(std::string_view text, k8s::KubernetesVersion kubernetes_version) {
  const bool has_new_bounds = k8s::has_change(kubernetes_version, k8s::Change::QuantityBounds);
  if (text.empty()) return make_bad_input_error(kMalformed);
  Quantity quantity;
  quantity.is_negative_ = consume_prefix(text, "-");
  if (!quantity.is_negative_) consume_prefix(text, "+");
  const std::string_view whole = consume_matching_prefix(text, is_digit);
  const std::string_view fraction =
      consume_prefix(text, ".") ? consume_matching_prefix(text, is_digit) : "";
  const Suffix suffix = TRY(parse_suffix(text));

  quantity.digits_ = strip_leading_zeros(std::string(whole));
  const std::int64_t length = std::max<std::int64_t>(std::ssize(quantity.digits_), 1);
  quantity.digits_ = multiply_add_digits(quantity.digits_.append(fraction),
                                         std::int64_t{1} << suffix.power_of_two, "", 1);
  // Without QuantityBounds, the exponent wraps around at 32 bits.
  using Limits = std::numeric_limits<std::int32_t>;
  const auto wrapped_power = static_cast<std::int32_t>(suffix.power_of_ten);
  const bool saturates = has_new_bounds && quantity.get_sign() != 0;
  if (saturates && wrapped_power == Limits::min() && fraction.empty())
    return make_bad_input_error(kInvalidSuffix);
  quantity.exponent_ =
      (saturates ? std::clamp<std::int64_t>(suffix.power_of_ten, Limits::min(), Limits::max())
                 : wrapped_power) -
      std::ssize(fraction);
  const std::int64_t max_compact_length = has_new_bounds && quantity.get_mantissa() ? 19 : 18;
  quantity.is_compact_ =
      suffix.power_of_two == 0
          ? length + std::ssize(fraction) <= max_compact_length && quantity.exponent_ >= kNano
          : fraction.empty() && length + suffix.power_of_two * 3 / 10 <= 14;
  if (quantity.is_compact_) return quantity;

  if (whole.empty() && fraction.empty()) {
    return make_bad_input_error("unable to parse numeric part of quantity");
  }
  const Quantity max_quantity(std::numeric_limits<std::int64_t>::max());
  if (suffix.power_of_two > 0 && std::is_gt(quantity.compare_magnitude(max_quantity))) {
    quantity.digits_ = max_quantity.digits_;
    quantity.exponent_ = 0;
  } else if (quantity.get_sign() != 0) {
    quantity.round_up_digits_to_exponent(kNano);
    // If rescaling would exceed kMaxDigits, `quantity` keeps its exponent, which represents the
    // same value.
    if (!has_new_bounds) quantity = quantity.rescale_digits_to_exponent(kNano).value_or(quantity);
  }
  return quantity;
}

void Quantity::round_up_digits_to_exponent(std::int64_t exponent) {
  if (exponent_ >= exponent) return;
  const auto retained_count =
      std::max<std::int64_t>(std::ssize(digits_) - (exponent - exponent_), 0);
  const bool is_exact = digits_.find_first_not_of('0', retained_count) == std::string::npos;
  digits_ = multiply_add_digits(digits_.substr(0, retained_count), 1, is_exact ? "" : "1", 1);
  exponent_ = exponent;
}

Result<Quantity> Quantity::rescale_digits_to_exponent(std::int64_t exponent) const {
  const std::int64_t zeros = digits_.empty() ? 0 : exponent_ - exponent;
  if (std::ssize(digits_) + zeros > kMaxDigits) {
    return make_bad_input_error(fmt::format("quantity needs more than {} digits", kMaxDigits));
  }
  Quantity rescaled = *this;
  rescaled.digits_.append(zeros, '0');
  rescaled.exponent_ = exponent;
  return rescaled;
}

std::optional<std::int64_t> Quantity::get_mantissa() const {
  return parse_go_int((is_negative_ ? "-0" : "0") + digits_);
}

std::optional<std::int64_t> Quantity::to_integer() const {
  if (!is_compact_ || exponent_ < 0) return std::nullopt;
  const auto whole = rescale_digits_to_exponent(0);
  return whole ? whole->get_mantissa() : std::nullopt;
}

double Quantity::to_double() const {
  if (get_sign() == 0) return 0;
  const double magnitude = parse_go_double("0" + digits_.substr(0, kMaxDigits))
                               .value_or(std::numeric_limits<double>::infinity());
  return (get_sign() < 0 ? -magnitude : magnitude) * get_power_of_ten(exponent_);
}

Quantity Quantity::negate() const {
  Quantity result = *this;
  result.is_negative_ = !is_negative_;
  return result;
}

Result<Quantity> Quantity::add(const Quantity& other,
                               k8s::KubernetesVersion kubernetes_version) const {
  if (!k8s::has_change(kubernetes_version, k8s::Change::QuantityBounds))
    return add_quantity_unrounded(other);
  if (get_sign() == 0 || other.get_sign() == 0) {
    Quantity sum = other.get_sign() == 0 ? *this : other;
    sum.is_compact_ = is_compact_ && other.is_compact_;
    return sum;
  }
  constexpr std::int64_t kMaxExponentGap = 29;
  Quantity left = *this;
  Quantity right = other;
  left.round_up_digits_to_exponent(other.exponent_ - kMaxExponentGap);
  right.round_up_digits_to_exponent(exponent_ - kMaxExponentGap);
  return left.add_quantity_unrounded(right);
}

Result<Quantity> Quantity::add_quantity_unrounded(const Quantity& other) const {
  const bool are_compact = is_compact_ && other.is_compact_;
  if (are_compact && other.get_sign() == 0) return *this;
  if (are_compact && get_sign() == 0) return other;
  const std::int64_t exponent = std::min(exponent_, other.exponent_);
  const bool is_greater = std::is_gt(compare_magnitude(other));
  const Quantity greater = TRY((is_greater ? *this : other).rescale_digits_to_exponent(exponent));
  const Quantity lesser = TRY((is_greater ? other : *this).rescale_digits_to_exponent(exponent));
  Quantity sum = greater;
  sum.digits_ = multiply_add_digits(greater.digits_, 1, lesser.digits_,
                                    greater.get_sign() * lesser.get_sign());
  sum.is_compact_ =
      are_compact && greater.get_mantissa() && lesser.get_mantissa() && sum.get_mantissa();
  return sum;
}

std::strong_ordering Quantity::compare_magnitude(const Quantity& other) const {
  if (get_sign() == 0 || other.get_sign() == 0) return digits_.size() <=> other.digits_.size();
  const auto order =
      std::ssize(digits_) + exponent_ <=> std::ssize(other.digits_) + other.exponent_;
  const auto significant = [](std::string_view digits) {
    return digits.substr(0, digits.find_last_not_of('0') + 1);
  };
  return std::is_neq(order) ? order : significant(digits_) <=> significant(other.digits_);
}

std::strong_ordering Quantity::operator<=>(const Quantity& other) const {
  if (get_sign() != other.get_sign()) return get_sign() <=> other.get_sign();
  return get_sign() < 0 ? other.compare_magnitude(*this) : compare_magnitude(other);
}

}  // namespace crdsmith::formats
