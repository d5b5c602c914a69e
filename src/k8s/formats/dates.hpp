#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "k8s/formats/openapi.hpp"

namespace crdsmith::formats {

// Parses `text` as Go does: the hour may have one digit, and a comma may start the fraction.
std::optional<Instant> parse_rfc3339(std::string_view text);
// Formats `instant` at its UTC offset, without trailing zeros in the fraction.
std::string to_rfc3339(const Instant& instant);

// Validates the format date-time, which accepts some strings that `parse_date_time` rejects.
bool is_date_time(std::string_view text);

// A calendar date and a time of day.
struct WallTime {
  std::chrono::sys_days day;
  std::chrono::year_month_day date;
  std::chrono::hh_mm_ss<std::chrono::seconds> time;
};

WallTime to_wall_time(std::int64_t unix_seconds, std::int64_t utc_offset);

}  // namespace crdsmith::formats
