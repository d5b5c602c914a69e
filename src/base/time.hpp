#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace crdsmith {

using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;
using Timestamp = std::chrono::sys_seconds;

// Parses Go's syntax, such as "1m30s" or "500ms". A number without a unit is in seconds, as in
// kubectl. Returns `std::nullopt` if `text` is invalid, negative or longer than a year.
std::optional<Duration> parse_duration(std::string_view text);

// Returns text such as "1m30s", "5s" or "250ms".
std::string format_duration(Duration duration);

// Parses RFC 3339 and truncates to seconds. Returns `std::nullopt` if `text` is invalid.
std::optional<Timestamp> parse_timestamp(std::string_view text);

Timestamp get_current_timestamp();

}  // namespace crdsmith
