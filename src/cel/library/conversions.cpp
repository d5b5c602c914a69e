#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <utility>

#include "base/go_duration.hpp"
#include "base/text.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/dates.hpp"
#include "k8s/formats/numbers.hpp"

namespace crdsmith::cel {
namespace {

Datum make_conversion_error(const Datum& value, std::string_view type) {
  return Datum::make_error(
      fmt::format("type conversion error from '{}' to '{}'", value.get_type_name(), type));
}

Datum return_argument(Arguments a) { return a[0]; }
Datum convert_to_string(Arguments a) { return to_text(a[0]); }

Datum make_checked_int(bool is_in_range, auto value) {
  return is_in_range ? Datum::make_int(static_cast<std::int64_t>(value))
                     : Datum::make_error("integer overflow");
}

Datum make_checked_uint(bool is_in_range, auto value) {
  if (!is_in_range) return Datum::make_error("unsigned integer overflow");
  return Datum::make_uint(static_cast<std::uint64_t>(value));
}

Datum convert_double_to_int(Arguments a) {
  return make_checked_int(a[0].get_double() > -0x1p63 && a[0].get_double() < 0x1p63,
                          a[0].get_double());
}

Datum convert_double_to_uint(Arguments a) {
  return make_checked_uint(a[0].get_double() >= 0 && a[0].get_double() < 0x1p64, a[0].get_double());
}

Datum convert_string_to_int(Arguments a) {
  const auto number = formats::parse_go_int(a[0].get_text());
  return number ? Datum::make_int(*number) : make_conversion_error(a[0], "int");
}

Datum convert_string_to_uint(Arguments a) {
  const auto number = parse_number<std::uint64_t>(a[0].get_text());
  return number ? Datum::make_uint(*number) : make_conversion_error(a[0], "uint");
}

Datum convert_string_to_double(Arguments a) {
  const auto number = formats::parse_go_double(a[0].get_text());
  return number ? Datum::make_double(*number) : make_conversion_error(a[0], "double");
}

Datum convert_string_to_bool(Arguments a) {
  for (const std::string_view word : {"1", "t", "T", "true", "True", "TRUE"}) {
    if (a[0].get_text() == word) return Datum::make_bool(true);
  }
  for (const std::string_view word : {"0", "f", "F", "false", "False", "FALSE"}) {
    if (a[0].get_text() == word) return Datum::make_bool(false);
  }
  return make_conversion_error(a[0], "bool");
}

Datum convert_string_to_duration(Arguments a) {
  const auto length = parse_go_duration(a[0].get_text());
  return length ? Datum::make_duration(*length)
                : make_conversion_error(a[0], "google.protobuf.Duration");
}

Datum make_checked_timestamp(formats::Instant instant) {
  const bool is_in_range =
      instant.seconds >= kMinTimestampSeconds && instant.seconds <= kMaxTimestampSeconds;
  return is_in_range ? Datum::make_timestamp(instant) : Datum::make_error("timestamp overflow");
}

Datum convert_string_to_timestamp(Arguments a) {
  const auto instant = formats::parse_rfc3339(a[0].get_text());
  return instant ? make_checked_timestamp(*instant)
                 : make_conversion_error(a[0], "google.protobuf.Timestamp");
}

std::string format_seconds(std::int64_t nanoseconds) {
  const auto [whole, rest] = std::div(nanoseconds, std::int64_t{1'000'000'000});
  const double seconds = static_cast<double>(whole) + static_cast<double>(rest) / 1e9;
  std::array<char, 40> text{};
  char* end = std::to_chars(text.begin(), text.end(), seconds, std::chars_format::fixed).ptr;
  return std::string(text.data(), end) + 's';
}

constexpr Overload kConversionOverloads[] = {
    {"dyn(A) -> dyn", return_argument},

    {"bool(bool) -> bool", return_argument},
    {"bool(string) -> bool", convert_string_to_bool},

    {"bytes(bytes) -> bytes", return_argument},
    {"bytes(string) -> bytes",
     [](Arguments a) { return Datum::make_view(a[0].get_text(), Kind::Bytes); },
     get_core_pass_cost},

    {"double(double) -> double", return_argument},
    {"double(int) -> double",
     [](Arguments a) { return Datum::make_double(static_cast<double>(a[0].get_int())); }},
    {"double(uint) -> double",
     [](Arguments a) { return Datum::make_double(static_cast<double>(a[0].get_uint())); }},
    {"double(string) -> double", convert_string_to_double},

    {"int(int) -> int", return_argument},
    {"int(uint) -> int",
     [](Arguments a) {
       return make_checked_int(std::in_range<std::int64_t>(a[0].get_uint()), a[0].get_uint());
     }},
    {"int(double) -> int", convert_double_to_int},
    {"int(string) -> int", convert_string_to_int},
    {"int(duration) -> int", [](Arguments a) { return Datum::make_int(a[0].get_int()); }},
    {"int(timestamp) -> int",
     [](Arguments a) { return Datum::make_int(a[0].get_timestamp().seconds); }},

    {"uint(uint) -> uint", return_argument},
    {"uint(int) -> uint",
     [](Arguments a) { return make_checked_uint(a[0].get_int() >= 0, a[0].get_int()); }},
    {"uint(double) -> uint", convert_double_to_uint},
    {"uint(string) -> uint", convert_string_to_uint},

    {"duration(duration) -> duration", return_argument},
    {"duration(string) -> duration", convert_string_to_duration},

    {"timestamp(timestamp) -> timestamp", return_argument},
    {"timestamp(string) -> timestamp", convert_string_to_timestamp},
    {"timestamp(int) -> timestamp",
     [](Arguments a) { return make_checked_timestamp({.seconds = a[0].get_int()}); }},

    {"string(string) -> string", return_argument},
    {"string(bool) -> string", convert_to_string},
    {"string(bytes) -> string", convert_to_string, get_core_pass_cost},
    {"string(double) -> string", convert_to_string},
    {"string(duration) -> string", convert_to_string},
    {"string(int) -> string", convert_to_string},
    {"string(timestamp) -> string", convert_to_string},
    {"string(uint) -> string", convert_to_string},
};

constexpr Overload kIntDurationOverloads[] = {
    // The API server declares this overload, but its evaluation fails at run time.
    {"duration(int) -> duration",
     [](Arguments a) { return make_conversion_error(a[0], "google.protobuf.Duration"); }},
};

}  // namespace

Datum to_text(const Datum& value) {
  switch (value.get_kind()) {
    case Kind::Bool:
      return Datum::make_view(value.get_bool() ? "true" : "false");
    case Kind::Int:
      return Datum::make_string(std::to_string(value.get_int()));
    case Kind::Uint:
      return Datum::make_string(std::to_string(value.get_uint()));
    case Kind::Double:
      return Datum::make_string(formats::format_go_double(value.get_double()));
    case Kind::Duration:
      return Datum::make_string(format_seconds(value.get_int()));
    case Kind::Timestamp:
      return Datum::make_string(formats::to_rfc3339(value.get_timestamp()));
    case Kind::Bytes:
      if (formats::is_utf8(value.get_text())) return Datum::make_view(value.get_text());
      return Datum::make_error("invalid UTF-8 in bytes, cannot convert to string");
    case Kind::String:
    case Kind::Type:
      return Datum::make_view(value.get_text());
    default:
      return make_conversion_error(value, "string");
  }
}

Library get_conversion_library() { return kConversionOverloads; }
Library get_int_duration_library() { return kIntDurationOverloads; }

}  // namespace crdsmith::cel
