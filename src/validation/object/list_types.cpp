#include <algorithm>
#include <string>
#include <unordered_map>

#include "encoding/json/json.hpp"
#include "schema/walk.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

using schema::Schema;

// Returns the part of `item` that must be unique: the item itself in a set, or its keys in an
// associative list.
Value get_item_key(const Value& item, const Schema& list) {
  if (list.list_type == Schema::ListType::Set) return item;
  Value keys = Value::map();
  for (const std::string& key : list.list_keys) {
    if (const Value* part = item.find(key)) keys.ensure(key) = *part;
  }
  keys.set_position(item.position());
  return keys;
}

// Returns true if `items` is short and has no duplicates. For a short list, pairwise comparison is
// faster than hashing.
bool is_short_list_without_duplicates(std::span<const Value> items, const Schema& list) {
  constexpr std::size_t kMaxPairwiseCount = 16;
  const auto have_same_key = [&](const Value& left, const Value& right) {
    if (list.list_type == Schema::ListType::Set) return left == right;
    return std::ranges::all_of(list.list_keys,
                               [&](const std::string& key) { return left[key] == right[key]; });
  };
  if (items.size() > kMaxPairwiseCount) return false;
  for (std::size_t later = 1; later < items.size(); ++later) {
    for (const Value& earlier : items.first(later)) {
      if (have_same_key(earlier, items[later])) return false;
    }
  }
  return true;
}

void check_unique_items(std::span<const Value> items, const Schema& list, const FieldPath& path,
                        k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  for (std::size_t index = 0; list.list_type == Schema::ListType::Map && index < items.size();
       ++index) {
    if (items[index].is_map() || items[index].is_null()) continue;
    return errors.push_back(
        make_invalid_error(path.make_item_path(index).to_bracketed_string(), items[index],
                           "must be an object for an array of list-type map", kubernetes_version));
  }
  if (is_short_list_without_duplicates(items, list)) return;
  std::unordered_map<std::string, int> occurrence_counts;
  for (std::size_t index = 0; index < items.size(); ++index) {
    const Value item_key = get_item_key(items[index], list);
    if (++occurrence_counts[to_json(item_key)] == 2) {
      errors.push_back(make_duplicate_error(path.make_item_path(index).to_bracketed_string(),
                                            item_key, kubernetes_version));
    }
  }
}

}  // namespace

void check_list_types(const Value& value, const CompiledSchema& compiled, std::string_view field,
                      FieldErrorList& errors) {
  const auto check = [&](const FieldPath& path, const Value& part, const CompiledSchema* nested) {
    if (nested == nullptr || !nested->has_list_types) return false;
    if (nested->node->list_type != Schema::ListType::Atomic) {
      check_unique_items(part.items(), *nested->node, path, compiled.environment.version, errors);
    }
    return true;
  };
  schema::walk_value(value, &compiled, {.key = field}, check);
}

}  // namespace crdsmith::validation
