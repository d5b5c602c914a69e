#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "value/value.hpp"

namespace crdsmith {

// Callbacks that stream the items of one long list in a JSON text, so that the list is not stored.
struct JsonItemHandler {
  // The path of map keys from the root to the list. Must not be empty.
  std::span<const std::string_view> keys;
  // Called with each other member of the map that contains the list, as soon as it is parsed.
  std::function<void(std::string_view key, const Value& value)> on_sibling;
  // Called with each item. If the callback returns true, the item is omitted from the result.
  std::function<bool(Value& item)> consume_item;
  // Parsing fails if more values than this are in memory at the same time.
  std::size_t max_value_count = -1;
};

// Like `parse_json` in json.hpp. The callbacks may have been called even if parsing fails.
Result<Value> parse_json(std::string_view text, std::string_view source,
                         const JsonItemHandler& items);

// Appends `to_json(value)` to `text`.
void append_json(std::string& text, const Value& value);

}  // namespace crdsmith
