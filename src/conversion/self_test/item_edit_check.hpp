#pragma once

#include "conversion/converter.hpp"

namespace crdsmith::conversion {

// Edits fields of list items in `converted`, which is `original` in another version, one at a time.
// Fails if an edit loses a value of `original` that is preserved for another field or item.
Result<> check_item_edits(const Converter& converter, const Value& original,
                          const Value& converted);

}  // namespace crdsmith::conversion
