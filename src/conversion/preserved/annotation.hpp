#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "value/path.hpp"
#include "value/value.hpp"

// Reads and writes kPreservedDataAnnotation, which contains a record (see record.hpp) for each
// version.
namespace crdsmith::conversion {

struct DroppedField {
  std::string version;
  Path path;  // The field path in `version`.
  std::size_t byte_count = 0;
};

// The suffix of an annotation that cannot identify the edited items of a list, because the list is
// too long.
inline constexpr std::string_view kLockedSuffix = R"(,"locked":true,"v":1})";

struct PreservedData {
  Value records;  // Null if there are no records.
  // The text of an annotation that is malformed or in another format version, or null. The text is
  // stored together with `records`, and is restored as the annotation when no records remain.
  Value unreadable_text;
};

PreservedData read_preserved_data(const Value& object);

// If `data.records` is null, the annotation is unchanged. If the annotations would exceed the API
// server's size limit, omits the largest fields until the annotations are within the limit, and
// returns the omitted fields, largest first.
std::vector<DroppedField> write_preserved_data(PreservedData data, Value& object);

}  // namespace crdsmith::conversion
