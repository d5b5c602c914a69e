#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

// Number parsing and formatting that match Go's strconv.
namespace crdsmith::formats {

std::optional<std::int64_t> parse_go_int(std::string_view text);
// Returns `std::nullopt` on a syntax error or overflow, and zero on underflow.
std::optional<double> parse_go_double(std::string_view text);

// Returns the error of strconv's `function` for the invalid integer `text`.
std::unexpected<Error> make_go_number_error(std::string_view function, std::string_view text);

// Formats `value` as %g does, with the fewest digits that round-trip.
std::string format_go_double(double value);

}  // namespace crdsmith::formats
