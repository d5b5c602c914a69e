#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/go_duration.hpp"
#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/openapi.hpp"

namespace crdsmith::formats {
namespace {

constexpr std::string_view kMicro = "\u00B5";
constexpr std::uint64_t kSecond = 1'000'000'000;

struct Unit {
  std::string_view symbol;
  std::string_view alternate_symbol;
  std::string_view name_prefix;  // Matches any unit name with this prefix.
  std::uint64_t nanoseconds;
};

constexpr Unit kUnits[] = {
    {"ns", "ns", "nano", 1},
    {"us", "\u00B5s", "micro", 1'000},
    {"ms", "ms", "milli", 1'000'000},
    {"s", "s", "sec", kSecond},
    {"m", "m", "min", kSecond * 60},
    {"h", "hr", "hour", kSecond * 3'600},
    {"d", "d", "day", kSecond * 86'400},
    {"w", "wk", "week", kSecond * 604'800},
};

std::string consume_unit_name(std::string_view& text) {
  std::string word = to_lowercase(consume_matching_prefix(text, is_letter));
  while (consume_prefix(text, kMicro))
    word.append(kMicro).append(to_lowercase(consume_matching_prefix(text, is_letter)));
  return word;
}

}  // namespace

// If `text` is not a Go duration, the API server sums every term such as "3 days" in it.
std::optional<std::int64_t> parse_duration_format(std::string_view text) {
  if (const auto exact = parse_go_duration(text)) return exact;
  std::optional<std::uint64_t> total;  // Wraps on overflow, as in the API server.
  while (!text.empty()) {
    consume_matching_prefix(text, [](char c) { return !is_digit(c); });
    const auto count = parse_number<std::int64_t>(consume_matching_prefix(text, is_digit));
    consume_matching_prefix(text, is_space);
    const std::string word = consume_unit_name(text);
    if (word.empty()) continue;
    if (!count) return std::nullopt;
    for (const Unit& unit : kUnits) {
      if (word == unit.symbol || word == unit.alternate_symbol ||
          word.starts_with(unit.name_prefix)) {
        total = total.value_or(0) + *count * unit.nanoseconds;
      }
    }
  }
  return total;
}

}  // namespace crdsmith::formats
