#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/dates.hpp"
#include "k8s/formats/numbers.hpp"

namespace crdsmith::cel {
namespace {

using formats::WallTime;

// Parses an offset such as "-08:00". The API server accepts any integers, and its nanosecond count
// wraps on overflow.
Result<std::int64_t> parse_fixed_offset(std::string_view zone) {
  const auto [hours_text, minutes_text] = formats::split_text_at_first_separator(zone, ':');
  const auto hours = formats::parse_go_int(hours_text);
  const auto minutes = formats::parse_go_int(minutes_text);
  if (!hours || !minutes)
    return formats::make_go_number_error("Atoi", hours ? minutes_text : hours_text);
  if ((*minutes < 0 || *minutes > 59) && is_change_active(k8s::Change::CelTimeZoneMinuteCheck) &&
      !is_change_active(k8s::Change::CelLenientTimeZones))
    return make_bad_input_error("timezone offset minutes out of range [0, 59]: " +
                                std::string(zone));
  const __int128 total =
      __int128{*hours} * 60 + __int128{*minutes} * (zone.front() == '-' ? -1 : 1);
  return static_cast<std::int64_t>(total * 60'000'000'000) / 1'000'000'000;
}

Result<std::int64_t> get_utc_offset(std::string_view zone, std::int64_t unix_seconds) {
  if (zone.contains(':')) return parse_fixed_offset(zone);
  // API servers run in UTC.
  if (zone.empty() || zone == "UTC" || zone == "Local") return 0;
  if (zone.contains("..") || zone.starts_with('/') || zone.starts_with('\\')) {
    return make_bad_input_error("time: invalid location name");
  }
  try {
    const std::chrono::sys_seconds time{std::chrono::seconds(unix_seconds)};
    return std::chrono::locate_zone(zone)->get_info(time).offset.count();
  } catch (const std::runtime_error&) {
    return make_bad_input_error("unknown time zone " + std::string(zone));
  }
}

using ComponentGetter = std::int64_t (*)(const WallTime&, std::int32_t nanoseconds);

Datum get_component_in_zone(Arguments a, ComponentGetter getter) {
  const formats::Instant instant = a[0].get_timestamp();
  const auto offset = get_utc_offset(a.size() > 1 ? a[1].get_text() : "", instant.seconds);
  if (!offset) return Datum::make_error(offset.error().message);
  return Datum::make_int(
      getter(formats::to_wall_time(instant.seconds, *offset), instant.nanoseconds));
}

template <ComponentGetter getter>
Datum get_timestamp_component(Arguments a) {
  return get_component_in_zone(a, getter);
}

std::int64_t get_year(const WallTime& wall_time, std::int32_t) {
  return static_cast<int>(wall_time.date.year());
}
std::int64_t get_month(const WallTime& wall_time, std::int32_t) {
  return static_cast<unsigned>(wall_time.date.month()) - 1;
}
std::int64_t get_date(const WallTime& wall_time, std::int32_t) {
  return static_cast<unsigned>(wall_time.date.day());
}
std::int64_t get_day_of_month(const WallTime& wall_time, std::int32_t) {
  return get_date(wall_time, 0) - 1;
}
std::int64_t get_day_of_year(const WallTime& wall_time, std::int32_t) {
  return (wall_time.day - std::chrono::sys_days(wall_time.date.year() / 1 / 1)).count();
}
std::int64_t get_day_of_week(const WallTime& wall_time, std::int32_t) {
  return std::chrono::weekday(wall_time.day).c_encoding();
}
std::int64_t get_hours(const WallTime& wall_time, std::int32_t) {
  return wall_time.time.hours().count();
}
std::int64_t get_minutes(const WallTime& wall_time, std::int32_t) {
  return wall_time.time.minutes().count();
}
std::int64_t get_seconds(const WallTime& wall_time, std::int32_t) {
  return wall_time.time.seconds().count();
}
std::int64_t get_milliseconds(const WallTime&, std::int32_t nanoseconds) {
  return nanoseconds / 1'000'000;
}

template <class Unit>
Datum truncate_duration(Arguments a) {
  const std::chrono::nanoseconds length(a[0].get_int());
  return Datum::make_int(std::chrono::duration_cast<Unit>(length).count());
}

constexpr Overload kTimeOverloads[] = {
    {"<timestamp>.getFullYear() -> int", get_timestamp_component<get_year>},
    {"<timestamp>.getFullYear(string) -> int", get_timestamp_component<get_year>},
    {"<timestamp>.getMonth() -> int", get_timestamp_component<get_month>},
    {"<timestamp>.getMonth(string) -> int", get_timestamp_component<get_month>},
    {"<timestamp>.getDate() -> int", get_timestamp_component<get_date>},
    {"<timestamp>.getDate(string) -> int", get_timestamp_component<get_date>},
    {"<timestamp>.getDayOfMonth() -> int", get_timestamp_component<get_day_of_month>},
    {"<timestamp>.getDayOfMonth(string) -> int", get_timestamp_component<get_day_of_month>},
    {"<timestamp>.getDayOfYear() -> int", get_timestamp_component<get_day_of_year>},
    {"<timestamp>.getDayOfYear(string) -> int", get_timestamp_component<get_day_of_year>},
    {"<timestamp>.getDayOfWeek() -> int", get_timestamp_component<get_day_of_week>},
    {"<timestamp>.getDayOfWeek(string) -> int", get_timestamp_component<get_day_of_week>},
    {"<timestamp>.getHours() -> int", get_timestamp_component<get_hours>},
    {"<timestamp>.getHours(string) -> int", get_timestamp_component<get_hours>},
    {"<timestamp>.getMinutes() -> int", get_timestamp_component<get_minutes>},
    {"<timestamp>.getMinutes(string) -> int", get_timestamp_component<get_minutes>},
    {"<timestamp>.getSeconds() -> int", get_timestamp_component<get_seconds>},
    {"<timestamp>.getSeconds(string) -> int", get_timestamp_component<get_seconds>},
    {"<timestamp>.getMilliseconds() -> int", get_timestamp_component<get_milliseconds>},
    {"<timestamp>.getMilliseconds(string) -> int", get_timestamp_component<get_milliseconds>},
    {"<duration>.getHours() -> int", truncate_duration<std::chrono::hours>},
    {"<duration>.getMinutes() -> int", truncate_duration<std::chrono::minutes>},
    {"<duration>.getSeconds() -> int", truncate_duration<std::chrono::seconds>},
    {"<duration>.getMilliseconds() -> int", truncate_duration<std::chrono::milliseconds>},
};

}  // namespace

Library get_time_library() { return kTimeOverloads; }

}  // namespace crdsmith::cel
