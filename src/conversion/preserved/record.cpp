#include "conversion/preserved/record.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <utility>

#include "conversion/preserved/item_identity.hpp"
#include "value/difference.hpp"

namespace crdsmith::conversion {
namespace {

// Returns the first of the declared key lists, or else `name`, that is unique for every item of
// `list`. Returns an empty list if none is.
std::vector<std::string> select_list_keys(const Value& list, SchemaPair schemas) {
  for (const std::vector<std::string>& keys :
       {schemas.round_tripped != nullptr ? schemas.round_tripped->list_keys
                                         : std::vector<std::string>(),
        schemas.schema != nullptr ? schemas.schema->list_keys : std::vector<std::string>(),
        std::vector<std::string>{"name"}}) {
    const auto has_keys = [&](const Value& item) {
      return std::ranges::none_of(keys, [&](const auto& key) { return item[key].is_null(); });
    };
    if (keys.empty() || !std::ranges::all_of(list.items(), has_keys)) continue;
    std::vector<std::string> original_identities = get_item_identities(list, keys, schemas);
    std::ranges::sort(original_identities);
    if (std::ranges::adjacent_find(original_identities) == original_identities.end()) return keys;
  }
  return {};
}

// Returns whether `keys` come from a schema or a conversion step, unlike the heuristic key `name`.
bool are_keys_declared(const std::vector<std::string>& keys, SchemaPair schemas) {
  return !keys.empty() &&
         ((schemas.round_tripped != nullptr && keys == schemas.round_tripped->list_keys) ||
          (schemas.schema != nullptr && keys == schemas.schema->list_keys));
}

Value record_value(const Value* original, const Value* round_tripped, SchemaPair schemas);

Value record_members(const Value& original, const Value* round_tripped, SchemaPair schemas) {
  Value fields;
  const auto record_member = [&](const std::string& key, const Value* old_value,
                                 const Value* new_value) {
    if (old_value != nullptr && new_value != nullptr && *old_value == *new_value) return;
    fields.ensure(key) = record_value(old_value, new_value, get_member_schemas(schemas, key));
  };
  for (const auto& [key, old_value] : original.members())
    record_member(key, &old_value, round_tripped != nullptr ? round_tripped->find(key) : nullptr);
  for (const auto& [key, new_value] :
       round_tripped != nullptr ? round_tripped->members() : std::span<Member>()) {
    if (original.find(key) == nullptr) record_member(key, nullptr, &new_value);
  }
  Value entry;
  entry.ensure("f") = std::move(fields);
  if (round_tripped == nullptr) entry.ensure("new") = true;
  return entry;
}

Value record_items(const Value& original, const Value& round_tripped, SchemaPair schemas) {
  const std::vector<std::string> keys = select_list_keys(round_tripped, schemas);
  const std::vector<std::string> item_identities =
      get_item_identities(round_tripped, keys, schemas);
  const IndexesByIdentity indexes_by_identity = group_indexes_by_identity(item_identities);
  Value entry;
  if (!keys.empty()) entry.ensure("by") = Value::list_of(keys);

  // A round trip preserves the item order, unless the list is converted to a map.
  std::vector<std::size_t> sources(item_identities.size());
  std::iota(sources.begin(), sources.end(), 0);
  const std::vector<std::string> order =
      keys.empty() ? item_identities : get_item_identities(original, keys, schemas);
  if (order != item_identities &&
      std::set(std::from_range, order) == std::set(std::from_range, item_identities)) {
    entry.ensure("order") = Value::list_of(order);
    for (std::size_t index = 0; index < order.size(); ++index)
      sources[indexes_by_identity.at(order[index]).front()] = index;
  }
  for (const auto& [identity, indexes] : indexes_by_identity) {
    Value records;
    bool differs = false;
    for (const std::size_t index : indexes) {
      const Value& old_value = original.items()[sources[index]];
      const Value& new_value = round_tripped.items()[index];
      records.append(old_value == new_value
                         ? Value()
                         : record_value(&old_value, &new_value, get_item_schemas(schemas)));
      differs = differs || !records.items().back().is_null();
    }
    if (differs) entry.ensure("i").ensure(identity) = std::move(records);
  }
  // The summaries of more items than this would exceed the annotation size limit.
  constexpr std::size_t kMaxSummaryCount = 20'000;
  if (entry.find("i") == nullptr || are_keys_declared(keys, schemas)) return entry;
  if (item_identities.size() <= kMaxSummaryCount) {
    for (ItemSummary& summary : summarize_items(round_tripped, item_identities, schemas))
      entry.ensure("items").append(
          Value::list({summary.identity, std::move(summary.field_hashes)}));
  } else if (keys.empty()) {
    entry.ensure("sum") = compute_list_checksum(item_identities);
  }
  return entry;
}

// Returns the declared keys of `list`, which must be unique, or an empty list.
std::vector<std::string> get_unique_keys(const Value& list, SchemaPair schemas) {
  const std::vector<std::string> keys = select_list_keys(list, schemas);
  return are_keys_declared(keys, schemas) ? keys : std::vector<std::string>();
}

// Returns the indexes in `original` of the items of `round_tripped`, or `std::nullopt` if an item
// has no source item.
std::optional<std::set<std::size_t>> find_retained_indexes(const Value& original,
                                                           const Value& round_tripped,
                                                           const std::vector<std::string>& keys,
                                                           SchemaPair schemas) {
  const auto is_source = [&](std::size_t index, const Value& item) {
    return compute_differences(item, original.items()[index]).empty();
  };
  std::set<std::size_t> retained;
  if (keys.empty()) {
    const auto items = round_tripped.items();
    // A conversion step that reduces a list to one scalar takes the first item, and may reformat
    // it.
    if (items.size() == 1 && !items.front().is_map()) return std::set<std::size_t>{0};
    for (std::size_t index = 0; index < original.items().size(); ++index) {
      if (retained.size() < items.size() && is_source(index, items[retained.size()]))
        retained.insert(index);
    }
    for (std::size_t index = 0; retained.size() < items.size(); ++index) retained.insert(index);
    return retained;
  }
  const std::vector<std::string> original_identities = get_item_identities(original, keys, schemas);
  const IndexesByIdentity indexes_by_identity = group_indexes_by_identity(original_identities);
  for (std::size_t item_index = 0;
       const std::string& identity : get_item_identities(round_tripped, keys, schemas)) {
    const auto duplicates = indexes_by_identity.find(identity);
    if (duplicates == indexes_by_identity.end()) return std::nullopt;
    const Value& item = round_tripped.items()[item_index++];
    const auto source = std::ranges::find_if(
        duplicates->second, [&](std::size_t index) { return is_source(index, item); });
    retained.insert(source != duplicates->second.end() ? *source : duplicates->second.front());
  }
  return retained;
}

// Records a list that loses items in the round trip. Each lost item is preserved separately.
Value record_list_with_lost_items(const Value& original, const Value& round_tripped,
                                  SchemaPair schemas) {
  const std::vector<std::string> keys = get_unique_keys(round_tripped, schemas);
  const auto retained = find_retained_indexes(original, round_tripped, keys, schemas);
  if (!retained) return {};
  Value retained_items = Value::list();
  for (const std::size_t index : *retained) retained_items.append(original.items()[index]);
  Value entry = retained_items == round_tripped
                    ? Value::map()
                    : record_items(retained_items, round_tripped, schemas);
  if (!keys.empty()) {
    entry.ensure("by") = Value::list_of(keys);
    entry.ensure("unique") = true;
  }
  const std::vector<std::string> original_identities = get_item_identities(original, keys, schemas);
  const std::vector<std::string> item_identities =
      get_item_identities(round_tripped, keys, schemas);
  const IndexesByIdentity indexes_by_identity = group_indexes_by_identity(item_identities);
  bool has_duplicates = false;
  for (std::size_t index = 0; index < original_identities.size(); ++index) {
    if (retained->contains(index)) continue;
    Value item_entry = Value::map({{"at", index}});
    entry.ensure("was").append(original.items()[index]);
    if (const auto duplicate = indexes_by_identity.find(original_identities[index]);
        !keys.empty() && duplicate != indexes_by_identity.end()) {
      item_entry.ensure("if") = compute_fingerprint(
          round_tripped.items()[duplicate->second.front()], get_item_schemas(schemas));
      has_duplicates = true;
    }
    entry.ensure("more").append(std::move(item_entry));
  }
  // If the record has `order`, new items are appended, so a duplicate never precedes the item that
  // the map contains.
  if (has_duplicates)
    entry.ensure("order") = Value::list_of(get_item_identities(retained_items, keys, schemas));
  return entry;
}

// `original` and `round_tripped` must differ. A null pointer means an absent field.
Value record_value(const Value* original, const Value* round_tripped, SchemaPair schemas) {
  if (original != nullptr && original->is_map() &&
      (round_tripped != nullptr ? round_tripped->is_map()
                                : schemas.round_tripped != nullptr && !original->members().empty()))
    return record_members(*original, round_tripped, schemas);
  // The result of a CEL expression has no known type, and its items may depend on each other.
  const bool is_known_list =
      schemas.round_tripped != nullptr && schemas.round_tripped->kind == TypeNode::Kind::List;
  const auto has_separate_items = [&](const Value* list) {
    return list != nullptr && list->is_list() &&
           (is_known_list || std::ranges::all_of(list->items(), &Value::is_map));
  };
  if (has_separate_items(original) && has_separate_items(round_tripped) &&
      original->items().size() == round_tripped->items().size())
    return record_items(*original, *round_tripped, schemas);
  if (original != nullptr && round_tripped != nullptr && round_tripped->is_list() &&
      original->items().size() > round_tripped->items().size() && is_known_list) {
    if (Value entry = record_list_with_lost_items(*original, *round_tripped, schemas);
        !entry.is_null())
      return entry;
  }
  Value entry = Value::map();
  if (round_tripped != nullptr) entry.ensure("if") = compute_fingerprint(*round_tripped, schemas);
  if (original != nullptr) entry.ensure("was") = *original;
  return entry;
}

}  // namespace

Value build_record(const Value& original, const Value& round_tripped, SchemaPair schemas) {
  return original == round_tripped ? Value() : record_value(&original, &round_tripped, schemas);
}

bool has_list_checksum(const Value& record) {
  return record.find("sum") != nullptr ||
         std::ranges::any_of(record["f"].members(), has_list_checksum, &Member::value) ||
         std::ranges::any_of(record["i"].members(), [](const Member& item_records) {
           return std::ranges::any_of(item_records.value.items(), has_list_checksum);
         });
}

void compact_record(Value& record, Compaction compaction) {
  if (compaction == Compaction::RemoveAll) {
    record.erase("sum");
  } else if (record.find("items") != nullptr && record.find("by") == nullptr) {
    std::string checksum = compute_list_checksum(get_summary_identities(record));
    record.ensure("sum") = std::move(checksum);
  }
  record.erase("items");
  for (const Member& field : record["f"].members())
    compact_record(const_cast<Value&>(field.value), compaction);
  for (const Member& item_records : record["i"].members()) {
    for (Value& item : const_cast<Value&>(item_records.value).items())
      compact_record(item, compaction);
  }
}

}  // namespace crdsmith::conversion
