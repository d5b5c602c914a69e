#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "value/value.hpp"

namespace crdsmith {

// Parses exactly one JSON value, without positions. `source` identifies the text in error messages.
Result<Value> parse_json(std::string_view text, std::string_view source);

// Parses a sequence of JSON values. A member has the position of its key.
Result<std::vector<Value>> parse_json_stream(std::string_view text, std::string_view source,
                                             std::uint32_t lines_before = 0);

// `to_json`, which writes one line, is declared in crdsmith/value.hpp.
std::string to_indented_json(const Value& value, std::string_view indent = "  ");

}  // namespace crdsmith
