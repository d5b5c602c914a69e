#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "encoding/duplicate_keys.hpp"
#include "value/value.hpp"

namespace crdsmith {

// The JSON values at the start of a text.
struct JsonPrefix {
  std::vector<Value> values;
  // The error that stopped parsing before the end of the text.
  std::optional<Error> error;
  bool is_syntax_error = false;  // False for a duplicate key or a number that is too large.
  // The text after the last complete value, if there is an error.
  std::string_view rest;
};

// Like `parse_json_stream`, but also returns the values before an error. `start` is the position of
// the first byte of `text`. `duplicate_keys` may be null.
JsonPrefix parse_json_prefix(std::string_view text, std::string_view source, Position start,
                             DuplicateKeyCollector* duplicate_keys);

// Returns the value that the API server decodes when kubectl sends `number`: an integer if `number`
// is integer-valued and within the int64 range.
Value normalize_number(double number);

}  // namespace crdsmith
