#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schema/schema.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

// A path element is one key of `fieldsV1`: f:NAME, k:{KEYS}, v:VALUE or i:INDEX.
namespace crdsmith::fieldpath {

// Returns `element` with its JSON in canonical form, so that equal elements are equal strings.
// Returns `std::nullopt` if it is malformed.
std::optional<std::string> canonicalize_element(std::string_view element);

// Returns whether `value` is owned as a single field and has no path elements.
bool is_atomic(const Value& value, const schema::Schema& schema);

// Returns the path element of `item` in a set or an associative list.
std::string format_item_element(const Value& item, const schema::Schema& list);

struct ItemMatch {
  std::string element;
  std::optional<std::size_t> match_index;
};

// Returns, for each of `items`, its path element and the index of the item of `others` with the
// same element.
std::vector<ItemMatch> match_items(std::span<const Value> items, std::span<const Value> others,
                                   const schema::Schema& list);

// Resolves canonical path elements in one map or list. Indexes a list at most once per set of keys.
class ElementFinder {
 public:
  struct Match {
    Path::Step step;
    const Value* value = nullptr;
  };

  // `container` may be null.
  explicit ElementFinder(const Value* container) : container_(container) {}

  Match find(const std::string& element);

 private:
  using Index = std::map<std::string, std::size_t>;

  const Index& get_index(const std::vector<std::string>& keys);

  const Value* container_;
  std::map<std::vector<std::string>, Index> indexes_;
};

}  // namespace crdsmith::fieldpath
