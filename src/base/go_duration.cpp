#include "base/go_duration.hpp"

#include <utility>

#include "base/text.hpp"

namespace crdsmith {
namespace {

constexpr std::uint64_t kMaxNanoseconds = std::uint64_t{1} << 63U;

// Returns 0 if `name` is not a duration unit.
std::uint64_t get_unit_nanoseconds(std::string_view name) {
  constexpr std::pair<std::string_view, std::uint64_t> kUnits[] = {
      {"ns", 1},         {"us", 1'000},        {"\u00B5s", 1'000},    {"\u03BCs", 1'000},
      {"ms", 1'000'000}, {"s", 1'000'000'000}, {"m", 60'000'000'000}, {"h", 3'600'000'000'000}};
  for (const auto& [unit, length] : kUnits) {
    if (unit == name) return length;
  }
  return 0;
}

// Rounds as Go does: discards the `digits` that overflow, and scales the remaining digits in double
// precision.
std::uint64_t scale_fraction(std::uint64_t unit, std::string_view digits) {
  unsigned __int128 numerator = 0;
  double denominator = 1;
  for (const char digit : digits) {
    const unsigned __int128 extended = numerator * 10 + (digit - '0');
    if (extended > kMaxNanoseconds) break;
    numerator = extended;
    denominator *= 10;
  }
  return static_cast<std::uint64_t>(static_cast<double>(numerator) *
                                    (static_cast<double>(unit) / denominator));
}

std::string_view take_prefix(std::string_view& text, std::size_t count) {
  const std::string_view prefix = text.substr(0, count);
  text.remove_prefix(prefix.size());
  return prefix;
}

}  // namespace

std::optional<std::int64_t> parse_go_duration(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789";
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  if (text == "0") return 0;
  unsigned __int128 total = 0;
  do {
    const std::string_view integer_part = take_prefix(text, text.find_first_not_of(kDigits));
    if (text.starts_with('.')) text.remove_prefix(1);
    const std::string_view fraction = take_prefix(text, text.find_first_not_of(kDigits));
    const std::uint64_t unit =
        get_unit_nanoseconds(take_prefix(text, text.find_first_of(".0123456789")));
    const auto count =
        integer_part.empty() && !fraction.empty() ? 0 : parse_number<std::uint64_t>(integer_part);
    if (!count || unit == 0) return std::nullopt;
    total += static_cast<unsigned __int128>(*count) * unit + scale_fraction(unit, fraction);
    if (total > kMaxNanoseconds - (is_negative ? 0 : 1)) return std::nullopt;
  } while (!text.empty());
  return static_cast<std::int64_t>(is_negative ? -total : total);
}

}  // namespace crdsmith
