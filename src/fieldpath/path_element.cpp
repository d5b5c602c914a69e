#include "fieldpath/path_element.hpp"

#include <unordered_map>

#include "encoding/json/json.hpp"

namespace crdsmith::fieldpath {
namespace {

// Returns the k: element of `item`, or its v: element if `keys` is empty.
std::string format_element(const Value& item, const std::vector<std::string>& keys) {
  if (keys.empty()) return "v:" + to_json(item);
  Value identity = Value::map();
  for (const std::string& key : keys) {
    if (const Value* value = item.find(key)) identity.ensure(key) = *value;
  }
  return "k:" + to_json(identity);
}

}  // namespace

std::optional<std::string> canonicalize_element(std::string_view element) {
  if (element.starts_with("f:")) return std::string(element);
  if (element.starts_with("i:") && parse_number<std::size_t>(element.substr(2))) {
    return std::string(element);
  }
  if (!element.starts_with("k:") && !element.starts_with("v:")) return std::nullopt;
  const auto value = parse_json(element.substr(2), "");
  if (!value || (element.starts_with('k') && !value->is_map())) return std::nullopt;
  return std::string(element.substr(0, 2)) + to_json(*value);
}

bool is_atomic(const Value& value, const schema::Schema& schema) {
  if (value.is_list()) return schema.list_type == schema::Schema::ListType::Atomic;
  return !value.is_map() || schema.is_atomic_map;
}

std::string format_item_element(const Value& item, const schema::Schema& list) {
  if (list.list_keys.empty()) return format_element(item, {});
  Value identity = Value::map();
  for (const std::string& key : list.list_keys) {
    const schema::Schema* field = list.get_item_schema().find_member(key);
    identity.ensure(key) =
        item[key].is_null() && field != nullptr ? field->default_value : item[key];
  }
  return format_element(identity, list.list_keys);
}

std::vector<ItemMatch> match_items(std::span<const Value> items, std::span<const Value> others,
                                   const schema::Schema& list) {
  std::unordered_multimap<std::string, std::size_t> unmatched(others.size());
  for (std::size_t i = 0; i < others.size(); ++i)
    unmatched.emplace(format_item_element(others[i], list), i);
  std::vector<ItemMatch> matches;
  matches.reserve(items.size());
  for (const Value& item : items) {
    ItemMatch& match = matches.emplace_back(format_item_element(item, list));
    if (const auto candidate = unmatched.extract(match.element))
      match.match_index = candidate.mapped();
  }
  return matches;
}

ElementFinder::Match ElementFinder::find(const std::string& element) {
  static const Value kNull;
  const Value& container = container_ != nullptr ? *container_ : kNull;
  const std::string payload = element.substr(2);
  if (element.starts_with('f')) return {payload, container.find(payload)};

  std::optional<std::size_t> item_index;
  if (element.starts_with('i')) {
    item_index = parse_number<std::size_t>(payload);
  } else if (container.is_list()) {
    std::vector<std::string> keys;
    const Value identity =
        element.starts_with('k') ? parse_json(payload, "").value_or(Value()) : Value();
    for (const Member& key : identity.members()) keys.push_back(key.key);
    const Index& index = get_index(keys);
    if (const auto entry = index.find(element); entry != index.end()) item_index = entry->second;
  }
  if (!item_index || *item_index >= container.items().size()) return {payload, nullptr};
  return {*item_index, &container.items()[*item_index]};
}

const ElementFinder::Index& ElementFinder::get_index(const std::vector<std::string>& keys) {
  const auto [index, added] = indexes_.try_emplace(keys);
  if (added) {
    for (std::size_t item_index = 0; const Value& item : container_->items()) {
      index->second.emplace(format_element(item, keys), item_index++);
    }
  }
  return index->second;
}

}  // namespace crdsmith::fieldpath
