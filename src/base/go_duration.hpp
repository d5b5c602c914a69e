#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace crdsmith {

// Parses a Go duration such as "-1h30.5m" into nanoseconds. Returns `std::nullopt` on a syntax
// error or overflow.
std::optional<std::int64_t> parse_go_duration(std::string_view text);

}  // namespace crdsmith
