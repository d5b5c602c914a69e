#pragma once

#include <cstdint>

#include "conversion/steps/type_node.hpp"
#include "schema/schema.hpp"
#include "value/value.hpp"

// A record is the difference between an object and the result of its round trip through another
// version. It is a stored format, which docs/converting.md describes.
namespace crdsmith::conversion {

// The schema and the type tree of one value. Either may be null.
struct SchemaPair {
  const schema::Schema* schema;
  // The other version's type tree after conversion, for its list keys and defaults.
  const TypeNode* round_tripped;
};

// Returns the record that restores `original` from `round_tripped`, or null if they are equal.
Value build_record(const Value& original, const Value& round_tripped, SchemaPair schemas);

// Restores each value in `record` whose field in `round_tripped` is unchanged since it was
// recorded. Skips malformed parts of `record`, and values of the wrong type.
void apply_record(const Value& record, Value& round_tripped, SchemaPair schemas);

// How to reduce the item summaries, which match the edited items of a list without keys.
enum class Compaction : std::uint8_t {
  KeepChecksums,  // A checksum replaces the summaries. It matches one edited item in each list.
  RemoveAll,      // An edited item counts as a new item.
};

// Reduces the size of `record` without removing a preserved value.
void compact_record(Value& record, Compaction compaction);

// Returns whether a checksum replaces the item summaries of a list in `record`.
bool has_list_checksum(const Value& record);

}  // namespace crdsmith::conversion
