#pragma once

#include <optional>
#include <string>
#include <string_view>

// JSON string literals, which both JSON documents and the keys of a Path use.
namespace crdsmith {

// Appends `text` to `output`, quoted and escaped.
void append_json_string(std::string& output, std::string_view text);

// Returns the value of `literal`, or `std::nullopt` if it is not a valid JSON string.
std::optional<std::string> parse_json_string(std::string_view literal);

}  // namespace crdsmith
