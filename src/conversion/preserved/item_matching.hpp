#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "value/value.hpp"

// Matches the items of an edited list, which declares no keys, with its items before the edit.
namespace crdsmith::conversion {

struct ItemSummary {
  std::string_view identity;  // Equal for an item that is unchanged, or has the same name.
  std::string field_hashes;   // The result of `hash_fields`.
};

// Returns the concatenated short hashes of the members or elements of `item`.
std::string hash_fields(const Value& item);

// Returns, for each of `new_items`, its index in `old_items`, or std::nullopt if it was added. If
// `are_named` is true, an item that replaces another matches it only if they share a field.
std::vector<std::optional<std::size_t>> match_items(std::span<const ItemSummary> old_items,
                                                    std::span<const ItemSummary> new_items,
                                                    bool are_named);

// Returns a checksum of the `identities` of a list's items, as 32 hexadecimal digits. The checksum
// replaces the item summaries if the list is too long to store them.
std::string compute_list_checksum(std::span<const std::string> identities);

struct EditedItem {
  std::size_t index;
  std::string_view old_identity;  // Empty if no candidate identity matches.
};

// Returns the one item in which `identities` differ from the list that had `checksum`, in linear
// time. Returns std::nullopt if no item or several items differ, or if `checksum` is malformed.
std::optional<EditedItem> find_edited_item(std::string_view checksum,
                                           std::span<const std::string> identities,
                                           std::span<const std::string_view> candidates);

}  // namespace crdsmith::conversion
