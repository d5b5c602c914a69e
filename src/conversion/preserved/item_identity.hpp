#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "conversion/preserved/item_matching.hpp"
#include "conversion/preserved/record.hpp"

// How a record identifies values and list items. Recording and restoring must use the same
// identities, and the results are part of the stored format.
namespace crdsmith::conversion {

SchemaPair get_member_schemas(SchemaPair schemas, std::string_view key);
SchemaPair get_item_schemas(SchemaPair schemas);

// Returns a hash of `value` that ignores the fields that equal the other version's defaults.
std::string compute_fingerprint(const Value& value, SchemaPair schemas);

// Returns, for each item of `list`, the values of its `keys`, or its fingerprint if `keys` is
// empty.
std::vector<std::string> get_item_identities(const Value& list,
                                             const std::vector<std::string>& keys,
                                             SchemaPair schemas);

// The indexes of the items that have each identity. The keys are views into `identities`.
using IndexesByIdentity = std::map<std::string_view, std::vector<std::size_t>>;
IndexesByIdentity group_indexes_by_identity(const std::vector<std::string>& identities);

std::vector<ItemSummary> summarize_items(const Value& list,
                                         const std::vector<std::string>& identities,
                                         SchemaPair schemas);

// Returns the identities in the item summaries of the record `entry`.
std::vector<std::string> get_summary_identities(const Value& entry);

}  // namespace crdsmith::conversion
