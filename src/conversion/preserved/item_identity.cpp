#include "conversion/preserved/item_identity.hpp"

#include <ranges>
#include <utility>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith::conversion {
namespace {

// Returns `value` without the fields that equal their default. The API server sets those fields, so
// they are not user edits.
Value remove_defaults(const Value& value, const TypeNode* type_node) {
  if (type_node == nullptr || (!value.is_list() && !value.is_map())) return value;
  Value result = value.is_list() ? Value::list() : Value::map();
  for (const Value& item : value.items())
    result.append(remove_defaults(item, type_node->get_item()));
  for (const auto& [key, member] : value.members()) {
    const TypeNode* inner = type_node->find_member(key);
    Value explicit_value = remove_defaults(member, inner);
    if (inner == nullptr || inner->default_value.is_null() ||
        explicit_value != remove_defaults(inner->default_value, inner))
      result.ensure(key) = std::move(explicit_value);
  }
  return result;
}

}  // namespace

SchemaPair get_member_schemas(SchemaPair schemas, std::string_view key) {
  return {schemas.schema != nullptr ? schemas.schema->find_member(key) : nullptr,
          schemas.round_tripped != nullptr ? schemas.round_tripped->find_member(key) : nullptr};
}

SchemaPair get_item_schemas(SchemaPair schemas) {
  return {schemas.schema != nullptr ? &schemas.schema->get_item_schema() : nullptr,
          schemas.round_tripped != nullptr ? schemas.round_tripped->get_item() : nullptr};
}

std::string compute_fingerprint(const Value& value, SchemaPair schemas) {
  constexpr std::size_t kBytes = 9;
  return encode_base64(
      compute_sha256(to_json(remove_defaults(value, schemas.round_tripped))).substr(0, kBytes));
}

std::vector<std::string> get_item_identities(const Value& list,
                                             const std::vector<std::string>& keys,
                                             SchemaPair schemas) {
  std::vector<std::string> result;
  result.reserve(list.items().size());
  for (const Value& item : list.items()) {
    std::string& identity = result.emplace_back();
    if (keys.empty()) identity = compute_fingerprint(item, get_item_schemas(schemas));
    for (const std::string& key : keys) {
      if (&key != keys.data()) identity += ',';
      identity += keys.size() == 1 && item[key].is_string() ? item[key].text() : to_json(item[key]);
    }
  }
  return result;
}

IndexesByIdentity group_indexes_by_identity(const std::vector<std::string>& identities) {
  IndexesByIdentity indexes_by_identity;
  for (std::size_t index = 0; const std::string& identity : identities)
    indexes_by_identity[identity].push_back(index++);
  return indexes_by_identity;
}

std::vector<ItemSummary> summarize_items(const Value& list,
                                         const std::vector<std::string>& identities,
                                         SchemaPair schemas) {
  std::vector<ItemSummary> summaries;
  for (const auto& [identity, item] : std::views::zip(identities, list.items())) {
    summaries.emplace_back(
        identity, hash_fields(remove_defaults(item, get_item_schemas(schemas).round_tripped)));
  }
  return summaries;
}

std::vector<std::string> get_summary_identities(const Value& entry) {
  std::vector<std::string> old_identities;
  for (const Value& summary : entry["items"].items())
    old_identities.push_back(summary.items().empty() ? "" : summary.items().front().text());
  return old_identities;
}

}  // namespace crdsmith::conversion
