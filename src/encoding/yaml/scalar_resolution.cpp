#include "encoding/yaml/scalar_resolution.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <optional>

#include "encoding/json/json.hpp"
#include "encoding/yaml/scalar_format.hpp"

namespace crdsmith {
namespace {

using namespace std::string_view_literals;

constexpr std::array kNulls = {""sv, "~"sv, "null"sv, "Null"sv, "NULL"sv};
constexpr std::array kTrues = {"y"sv,  "Y"sv,  "yes"sv,  "Yes"sv,  "YES"sv, "on"sv,
                               "On"sv, "ON"sv, "true"sv, "True"sv, "TRUE"sv};
constexpr std::array kFalses = {"n"sv,   "N"sv,   "no"sv,    "No"sv,    "NO"sv,   "off"sv,
                                "Off"sv, "OFF"sv, "false"sv, "False"sv, "FALSE"sv};
constexpr std::array kInfinities = {".inf"sv, ".Inf"sv, ".INF"sv};
constexpr std::array kNotNumbers = {".nan"sv, ".NaN"sv, ".NAN"sv};
constexpr std::uint64_t kMaxInteger = std::numeric_limits<std::int64_t>::max();

std::optional<std::uint64_t> parse_magnitude(std::string_view digits) {
  if (digits.size() < 2 || digits[0] != '0') return parse_number<std::uint64_t>(digits);
  switch (digits[1]) {
    case 'x':
    case 'X':
      return parse_number<std::uint64_t>(digits.substr(2), 16);
    case 'o':
    case 'O':
      return parse_number<std::uint64_t>(digits.substr(2), 8);
    case 'b':
    case 'B':
      return parse_number<std::uint64_t>(digits.substr(2), 2);
    default:
      return parse_number<std::uint64_t>(digits, 8);
  }
}

// Returns std::nullopt on overflow, and zero on underflow.
std::optional<double> parse_decimal(const std::string& digits) {
  if (digits.find_first_of("0123456789.") != 0) return std::nullopt;
  double real = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), real);
  if (end != digits.data() + digits.size()) return std::nullopt;
  if (error == std::errc()) return real;
  // from_chars does not distinguish overflow from underflow.
  static auto* const kCLocale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (std::isinf(strtod_l(digits.c_str(), nullptr, kCLocale))) return std::nullopt;
  return 0.0;
}

bool has_underscores_between_digits(std::string_view text) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '_' &&
        (!is_digit(text[i - 1]) || i + 1 == text.size() || !is_digit(text[i + 1])))
      return false;
  }
  return true;
}

std::string remove_underscores(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '_');
  return digits;
}

std::optional<Value> resolve_number(std::string_view text) {
  std::string digits = remove_underscores(text);
  // kubectl also accepts the sign of a binary number after its prefix.
  if (digits.starts_with("0b-") || digits.starts_with("0b+"))
    std::rotate(digits.begin(), digits.begin() + 2, digits.begin() + 3);
  const bool is_negative = digits.starts_with('-');
  const bool has_sign = is_negative || digits.starts_with('+');
  if (has_sign) digits.erase(0, 1);
  const double sign = is_negative ? -1 : 1;

  if (const auto magnitude = parse_magnitude(digits)) {
    if (*magnitude <= kMaxInteger + (is_negative ? 1 : 0))
      return static_cast<std::int64_t>(is_negative ? 0 - *magnitude : *magnitude);
    if (!has_sign) return static_cast<double>(*magnitude);
  }
  if (std::ranges::contains(kInfinities, text.substr(has_sign ? 1 : 0)))
    return sign * std::numeric_limits<double>::infinity();
  if (std::ranges::contains(kNotNumbers, text)) return std::numeric_limits<double>::quiet_NaN();
  if (text.starts_with('.') && !has_underscores_between_digits(text)) return std::nullopt;
  return parse_decimal(digits).transform([&](double real) { return Value(sign * real); });
}

// Whether `text` is a date with an optional time. A time after the separator T requires a time
// zone; a time after a space must not have a time zone.
bool is_timestamp(std::string_view text) {
  static const RE2 kTimestamp(
      fmt::format(R"((\d{{4}})-(\d\d?)-(\d\d?)(?:[Tt]{0}(?:Z|[-+]\d\d:\d\d)| +{0})?)",
                  R"((?:[01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d(?:[.,]\d+)?)"));
  int year = 0;
  int month = 0;
  int day = 0;
  return RE2::FullMatch(text, kTimestamp, &year, &month, &day) &&
         (std::chrono::year(year) / month / day).ok();
}

// Formats `number` like Go's strconv.FormatFloat(number, 'g', -1, 32), with YAML's names for
// infinity and NaN.
std::string format_float_key(float number) {
  if (std::isnan(number)) return ".nan";
  if (std::isinf(number)) return number < 0 ? "-.inf" : ".inf";
  const float magnitude = std::abs(number);
  const bool is_fixed = magnitude == 0 || (magnitude >= 1e-4F && magnitude < 1e6F);
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, format).ptr};
}

// A fast filter that returns false for most strings.
bool may_be_non_string(std::string_view text) {
  if (text.empty() || text.front() <= '9') return true;
  return text.size() <= "false"sv.size() && "~nNyYoOtTfF"sv.contains(text.front());
}

}  // namespace

Value resolve_plain_scalar(std::string_view text) {
  if (!may_be_non_string(text)) return text;
  if (text.size() <= "false"sv.size()) {
    if (std::ranges::contains(kNulls, text)) return {};
    if (std::ranges::contains(kTrues, text)) return true;
    if (std::ranges::contains(kFalses, text)) return false;
  }
  if ("+-.0123456789"sv.contains(text.front())) {
    if (auto number = resolve_number(text)) return *std::move(number);
  }
  return text;
}

bool is_unsigned_integer(std::string_view text) {
  return !text.starts_with('_') && parse_magnitude(remove_underscores(text)) > kMaxInteger;
}

bool matches_tag(std::string_view text, std::string_view type) {
  if (type == "timestamp") return is_timestamp(text);
  if (type == "binary") return text.find_first_of(" \t") == std::string_view::npos;
  const Value value = resolve_plain_scalar(text);
  if (type == "int") return value.type() == Value::Type::Integer || is_unsigned_integer(text);
  if (type == "float") return value.is_number() && !is_unsigned_integer(text);
  if (type == "bool") return value.type() == Value::Type::Boolean;
  return type != "null" || value.is_null();
}

std::string format_key(const Value& key) {
  if (key.type() == Value::Type::Real) return format_float_key(static_cast<float>(key.real()));
  return key.is_string() ? key.text() : to_json(key);
}

}  // namespace crdsmith
