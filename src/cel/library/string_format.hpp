#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "cel/check/type.hpp"

namespace crdsmith::cel {

struct FormatError {
  std::string message;
  std::optional<std::size_t> argument;  // The index of the invalid argument, if any.
};

// Returns the API server's compile error for `"text".format([...])` with literal operands, if any.
std::optional<FormatError> check_format_string(std::string_view text,
                                               std::span<const Type> arguments);

}  // namespace crdsmith::cel
