#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "conversion/preserved/item_identity.hpp"
#include "conversion/preserved/record.hpp"
#include "conversion/steps/provenance.hpp"
#include "schema/structural_check.hpp"

namespace crdsmith::conversion {
namespace {

bool has_valid_types(const Value& value, SchemaPair schemas) {
  return schemas.schema != nullptr &&
         !std::ranges::contains(schema::find_structural_violations(value, *schemas.schema),
                                schema::StructuralViolation::Kind::WrongType,
                                &schema::StructuralViolation::kind);
}

// Returns the member `was` of the record `entry`, or nullptr if that member is absent or `more`
// marks it as a subset of a list's items.
const Value* get_complete_recorded_value(const Value& entry) {
  return entry.find("more") == nullptr ? entry.find("was") : nullptr;
}

void restore_member(const Value& entry, Value& map, const std::string& key, SchemaPair schemas) {
  Value* present = map.find(key);
  const Value* old_value = get_complete_recorded_value(entry);
  if (old_value == nullptr && entry.find("if") == nullptr) {
    if (present == nullptr && entry["new"].is_true() && has_valid_types(Value::map(), schemas))
      present = &(map.ensure(key) = Value::map());
    if (present != nullptr) apply_record(entry, *present, schemas);
    return;
  }
  if (entry["if"].text() != (present != nullptr ? compute_fingerprint(*present, schemas) : ""))
    return;
  if (old_value == nullptr) {
    map.erase(key);
  } else if (has_valid_types(*old_value, schemas)) {
    Value restored = *old_value;
    if (present != nullptr) inherit_position(*present, restored);
    map.ensure(key) = std::move(restored);
  }
}

void restore_item(const Value& entry, Value& item, SchemaPair schemas) {
  const Value* old_value = get_complete_recorded_value(entry);
  if (old_value == nullptr) {
    apply_record(entry, item, schemas);
  } else if (entry["if"].text() == compute_fingerprint(item, schemas) &&
             has_valid_types(*old_value, schemas)) {
    Value restored = *old_value;
    inherit_position(item, restored);
    item = std::move(restored);
  }
}

// Preserved items, each with its index in the original list.
using PreservedItems = std::vector<std::pair<std::int64_t, const Value*>>;

// Returns the preserved items whose key, or value in a set, no user has written or removed since
// the items were recorded.
PreservedItems find_restorable_items(const Value& entry, const Value& list, SchemaPair schemas) {
  PreservedItems restorable;
  if (entry["more"].items().empty() || schemas.schema == nullptr) return restorable;
  const bool is_unique =
      entry["unique"].is_true() || schemas.schema->list_type == schema::Schema::ListType::Set;
  const std::vector<std::string> keys =
      entry["unique"].is_true() ? entry["by"].texts() : std::vector<std::string>();
  std::map<std::string, std::string> present;
  if (is_unique) {
    for (std::size_t index = 0;
         const std::string& identity : get_item_identities(list, keys, schemas))
      present.emplace(identity,
                      compute_fingerprint(list.items()[index++], get_item_schemas(schemas)));
  }
  for (const auto& [item_entry, old_value] :
       std::views::zip(entry["more"].items(), entry["was"].items())) {
    if (!has_valid_types(old_value, get_item_schemas(schemas))) continue;
    const auto duplicate = present.find(
        get_item_identities(Value::list(std::vector{old_value}), keys, schemas).front());
    if (item_entry["if"].text() == (duplicate != present.end() ? duplicate->second : ""))
      restorable.emplace_back(item_entry["at"].integer(), &old_value);
  }
  return restorable;
}

void insert_items(const PreservedItems& preserved_items, Value& list) {
  if (preserved_items.empty()) return;
  Value merged = Value::list();
  merged.set_position(list.position());
  auto next = list.items().begin();
  for (const auto& [index, item] : preserved_items) {
    while (next != list.items().end() && std::cmp_less(merged.items().size(), index))
      merged.append(std::move(*next++));
    merged.append(*item);
  }
  while (next != list.items().end()) merged.append(std::move(*next++));
  list = std::move(merged);
}

// Returns, for each of `item_identities`, its record in `entry`, or nullptr.
std::vector<const Value*> find_records_by_identity(
    const Value& entry, const std::vector<std::string>& item_identities) {
  std::vector<const Value*> records(item_identities.size());
  for (const auto& [identity, indexes] : group_indexes_by_identity(item_identities)) {
    // Items with equal identities match in order, if their count is unchanged.
    const auto item_records = entry["i"][identity].items();
    if (item_records.size() != indexes.size()) continue;
    for (const auto& [index, record] : std::views::zip(indexes, item_records))
      records[index] = &record;
  }
  return records;
}

// Returns `item_identities` as they were before the edit of one item, according to the checksum.
std::vector<std::string> revert_edited_identity(const Value& entry,
                                                std::vector<std::string> item_identities) {
  const std::vector<std::string_view> candidates(
      std::from_range, entry["i"].members() | std::views::transform(&Member::key));
  if (const auto edited = find_edited_item(entry["sum"].text(), item_identities, candidates))
    item_identities[edited->index] = edited->old_identity;
  return item_identities;
}

// Returns, for each item of `list`, its record in `entry`, or nullptr.
std::vector<const Value*> find_item_records(const Value& entry, const Value& list,
                                            const std::vector<std::string>& item_identities,
                                            SchemaPair schemas) {
  if (entry["sum"].is_string())
    return find_records_by_identity(entry, revert_edited_identity(entry, item_identities));
  const std::vector<std::string> old_identities = get_summary_identities(entry);
  if (old_identities.empty() || old_identities == item_identities)
    return find_records_by_identity(entry, item_identities);

  const std::vector<const Value*> records = find_records_by_identity(entry, old_identities);
  std::vector<ItemSummary> old_items;
  for (const auto& [identity, summary] : std::views::zip(old_identities, entry["items"].items()))
    old_items.emplace_back(identity, summary.items().empty() ? "" : summary.items().back().text());
  const auto matches = match_items(old_items, summarize_items(list, item_identities, schemas),
                                   entry.find("by") != nullptr);
  std::vector<const Value*> found;
  found.reserve(matches.size());
  for (const std::optional<std::size_t>& match : matches)
    found.push_back(match ? records[*match] : nullptr);
  return found;
}

void restore_items(const Value& entry, Value& list, SchemaPair schemas) {
  const std::vector<std::string> item_identities =
      get_item_identities(list, entry["by"].texts(), schemas);
  const std::vector<const Value*> records =
      find_item_records(entry, list, item_identities, schemas);
  for (const auto& [record, item] : std::views::zip(records, list.items())) {
    if (record != nullptr) restore_item(*record, item, get_item_schemas(schemas));
  }
  if (!entry["order"].is_list()) return;
  const IndexesByIdentity indexes_by_identity = group_indexes_by_identity(item_identities);
  std::vector<Value> ordered;
  std::vector<bool> is_appended(item_identities.size());
  const auto append_item = [&](std::size_t index) {
    if (!is_appended[index]) ordered.push_back(std::move(list.items()[index]));
    is_appended[index] = true;
  };
  for (const Value& identity : entry["order"].items()) {
    if (const auto found = indexes_by_identity.find(identity.text());
        found != indexes_by_identity.end())
      append_item(found->second.front());
  }
  for (std::size_t index = 0; index < item_identities.size(); ++index) append_item(index);
  std::ranges::move(ordered, list.items().begin());
}

}  // namespace

void apply_record(const Value& record, Value& round_tripped, SchemaPair schemas) {
  if (!record.is_map()) return;
  if (round_tripped.is_list()) {
    const PreservedItems preserved_items = find_restorable_items(record, round_tripped, schemas);
    restore_items(record, round_tripped, schemas);
    insert_items(preserved_items, round_tripped);
  }
  if (!round_tripped.is_map()) return;
  for (const auto& [key, entry] : record["f"].members())
    restore_member(entry, round_tripped, key, get_member_schemas(schemas, key));
}

}  // namespace crdsmith::conversion
