#include "base/time.hpp"

#include <fmt/format.h>

#include <ctime>

#include "base/go_duration.hpp"

namespace crdsmith {

std::optional<Duration> parse_duration(std::string_view text) {
  constexpr std::chrono::days kYear(365);
  const bool has_no_unit = text.find_first_not_of("0123456789.") == std::string_view::npos;
  const std::chrono::nanoseconds length(
      parse_go_duration(std::string(text) + (has_no_unit ? "s" : "")).value_or(-1));
  if (length.count() < 0 || length > kYear) return std::nullopt;
  return std::chrono::floor<Duration>(length);
}

std::string format_duration(Duration duration) {
  if (duration < std::chrono::seconds(1)) return fmt::format("{}ms", duration.count());
  const auto seconds = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds < 60) return fmt::format("{}s", seconds);
  return fmt::format("{}m{}s", seconds / 60, seconds % 60);
}

std::optional<Timestamp> parse_timestamp(std::string_view text) {
  // strptime does not parse fractional seconds.
  std::string without_fraction(text);
  if (const std::size_t dot = without_fraction.find('.'); dot != std::string::npos) {
    without_fraction.erase(dot, without_fraction.find_first_of("Z+-", dot) - dot);
  }
  std::tm parts{};
  const char* end = strptime(without_fraction.c_str(), "%Y-%m-%dT%H:%M:%S%z", &parts);
  if (end == nullptr || *end != '\0') return std::nullopt;
  const std::chrono::seconds offset(parts.tm_gmtoff);
  return Timestamp(std::chrono::seconds(timegm(&parts)) - offset);
}

Timestamp get_current_timestamp() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

}  // namespace crdsmith
