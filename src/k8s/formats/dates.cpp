#include "k8s/formats/dates.hpp"

#include <fmt/format.h>

#include <cstdlib>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::formats {
namespace {

constexpr int kNanosecondDigits = 9;

// Reads numbers and separators in sequence. `is_valid` becomes false at the first mismatch.
struct DateTimeReader {
  std::string_view text;
  bool is_valid = true;

  int read_number(std::size_t digits, int max_value) {
    const std::string_view front = text.substr(0, digits);
    const int value = parse_number<int>(front).value_or(0);
    is_valid &= front.size() == digits && is_digits(front) && value <= max_value;
    text.remove_prefix(front.size());
    return value;
  }
  DateTimeReader& expect_separator(std::string_view separator) {
    is_valid &= consume_prefix(text, separator);
    return *this;
  }
  bool is_finished() const { return is_valid && text.empty(); }

  std::int64_t read_date() {
    const std::chrono::year year(read_number(4, 9999));
    const int month = expect_separator("-").read_number(2, 12);
    const int day = expect_separator("-").read_number(2, 31);
    const std::chrono::year_month_day date = year / month / day;
    is_valid &= date.ok();
    if (!is_valid) return 0;
    return std::chrono::sys_seconds(std::chrono::sys_days(date)).time_since_epoch().count();
  }
  int read_time(std::size_t hour_digits) {
    const int hour = read_number(hour_digits, 23);
    const int minute = expect_separator(":").read_number(2, 59);
    return (hour * 60 + minute) * 60 + expect_separator(":").read_number(2, 59);
  }
  int read_fraction() {
    if (!consume_prefix(text, ".") && !consume_prefix(text, ",")) return 0;
    std::string digits(consume_matching_prefix(text, is_digit));
    is_valid &= !digits.empty();
    digits.resize(kNanosecondDigits, '0');
    return parse_number<int>(digits).value_or(0);
  }
  int read_utc_offset(int max_hours, int max_minutes) {
    const int sign = consume_prefix(text, "-") ? -1 : 1;
    if (sign > 0) expect_separator("+");
    const int hours = read_number(2, max_hours);
    return sign * (hours * 60 + expect_separator(":").read_number(2, max_minutes)) * 60;
  }
};

enum class Zone : std::uint8_t { Required, Optional };

std::optional<Instant> parse_instant(std::string_view text, Zone zone) {
  DateTimeReader reader{text};
  Instant instant{.seconds = reader.read_date()};
  reader.expect_separator("T");
  instant.seconds += reader.read_time(reader.text.find(':') == 1 ? 1 : 2);
  instant.nanoseconds = reader.read_fraction();
  if (!consume_prefix(reader.text, "Z") && (zone == Zone::Required || !reader.text.empty())) {
    instant.utc_offset = reader.read_utc_offset(24, 60);
  }
  instant.seconds -= instant.utc_offset;
  return reader.is_finished() ? std::optional(instant) : std::nullopt;
}

}  // namespace

std::optional<Instant> parse_date(std::string_view text) {
  DateTimeReader reader{text};
  const Instant instant{.seconds = reader.read_date()};
  return reader.is_finished() ? std::optional(instant) : std::nullopt;
}

std::optional<Instant> parse_date_time(std::string_view text) {
  return text.empty() ? Instant{} : parse_instant(text, Zone::Optional);
}

std::optional<Instant> parse_rfc3339(std::string_view text) {
  return parse_instant(text, Zone::Required);
}

bool is_date_time(std::string_view text) {
  // The API server ignores case, and any text after a second T.
  const std::string lower = to_lowercase(text);
  const auto [date, rest] = split_text_at_first_separator(lower, 't');
  DateTimeReader clock{split_text_at_first_separator(rest, 't').first};
  clock.read_time(2);
  std::string_view fraction = clock.text;
  const std::size_t zone_size = fraction.ends_with('z') ? 1 : std::size("+00:00") - 1;
  if (!parse_date(date) || !clock.is_valid || fraction.size() < zone_size) return false;
  DateTimeReader zone{fraction.substr(fraction.size() - zone_size)};
  if (!consume_prefix(zone.text, "z")) zone.read_utc_offset(99, 99);
  fraction.remove_suffix(zone_size);
  // Any character is accepted as the decimal point.
  return zone.is_finished() &&
         (fraction.empty() ||
          (fraction.front() != '\n' && is_digits(fraction.substr(get_character_length(fraction)))));
}

WallTime to_wall_time(std::int64_t unix_seconds, std::int64_t utc_offset) {
  const std::chrono::sys_seconds local{std::chrono::seconds(unix_seconds + utc_offset)};
  const auto day = std::chrono::floor<std::chrono::days>(local);
  return {day, day, std::chrono::hh_mm_ss(local - day)};
}

std::string to_rfc3339(const Instant& instant) {
  const auto [day, date, time] = to_wall_time(instant.seconds, instant.utc_offset);
  std::string text =
      fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                  static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                  time.hours().count(), time.minutes().count(), time.seconds().count());
  if (instant.nanoseconds != 0) {
    text += fmt::format(".{:0{}}", instant.nanoseconds, kNanosecondDigits);
    text.erase(text.find_last_not_of('0') + 1);
  }
  if (instant.utc_offset == 0) return text + 'Z';
  const int minutes = std::abs(instant.utc_offset) / 60;
  return fmt::format("{}{}{:02}:{:02}", text, instant.utc_offset < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

}  // namespace crdsmith::formats
