#pragma once

#include "base/error.hpp"
#include "cel/eval/datum.hpp"

namespace crdsmith::cel {

// Converts `datum` to JSON: times to strings, bytes to base64, and an empty optional to null.
// Returns an error if `datum` is an error, has no JSON form, or exceeds the size or depth limit.
Result<Value> to_value(const Datum& datum);

}  // namespace crdsmith::cel
