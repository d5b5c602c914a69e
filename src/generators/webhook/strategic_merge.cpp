#include "generators/webhook/strategic_merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace crdsmith::generators {
namespace {

constexpr std::string_view kPatchDirective = "$patch";
constexpr std::string_view kRetainKeysDirective = "$retainKeys";
constexpr std::string_view kOrderDirective = "$setElementOrder/";
constexpr std::string_view kDeleteItemsDirective = "$deleteFromPrimitiveList/";

// Returns the value that `patch` inserts for a field that is absent from the object: `patch`
// without null members, and without the maps that have a $patch directive. Returns null if `patch`
// is such a map.
Value to_inserted_value(const Value& patch) {
  if (patch.find(kPatchDirective) != nullptr) return {};
  if (patch.is_list()) {
    Value items = Value::list();
    for (const Value& item : patch.items()) {
      if (item.find(kPatchDirective) == nullptr) items.append(to_inserted_value(item));
    }
    return items;
  }
  if (!patch.is_map()) return patch;
  Value members = Value::map();
  for (const auto& [key, member] : patch.members()) {
    if (Value value = to_inserted_value(member); !value.is_null())
      members.ensure(key) = std::move(value);
  }
  return members;
}

Result<> apply_retain_keys(Value& object, const Value& patch) {
  const Value* retained_keys = patch.find(kRetainKeysDirective);
  if (retained_keys == nullptr) return {};
  const std::vector<std::string> keys = retained_keys->texts();
  for (const auto& [key, value] : patch.members()) {
    if (!is_patch_directive(key) && !value.is_null() && !std::ranges::contains(keys, key))
      return make_bad_input_error(fmt::format("the patch sets {}, which $retainKeys omits", key),
                                  "add it to $retainKeys");
  }
  Value retained = Value::map();
  for (const std::string& key : keys) {
    if (Value* member = object.find(key)) retained.ensure(key) = *member;
  }
  object = std::move(retained);
  return {};
}

// Returns the index of `item` in `list`, or the size of `list` if it is absent. Maps are compared
// by their name, which is the only merge key in a webhook.
std::size_t find_item_index(const Value& list, const Value& item) {
  const auto is_match = [&](const Value& candidate) {
    return item.is_map() ? candidate["name"] == item["name"] : candidate == item;
  };
  return std::ranges::find_if(list.items(), is_match) - list.items().begin();
}

// Sorts `list` by `order`. An item that `order` omits keeps its position relative to the items of
// `old_list`.
Value sort_list_by_element_order(const Value& list, const Value& order, const Value& old_list) {
  std::vector<Value> ordered_items;
  std::vector<Value> other_items;
  for (const Value& item : list.items()) {
    (find_item_index(order, item) < order.items().size() ? ordered_items : other_items)
        .push_back(item);
  }
  std::ranges::stable_sort(ordered_items, {},
                           [&](const Value& item) { return find_item_index(order, item); });
  Value sorted = Value::list();
  auto other = other_items.begin();
  for (Value& item : ordered_items) {
    const std::size_t old_index = find_item_index(old_list, item);
    while (old_index < old_list.items().size() && other != other_items.end() &&
           find_item_index(old_list, *other) < old_index)
      sorted.append(std::move(*other++));
    sorted.append(std::move(item));
  }
  while (other != other_items.end()) sorted.append(std::move(*other++));
  return sorted;
}

void apply_list_directives(Value& object, const Value& patch, const Value& old_object) {
  for (const auto& [key, operands] : patch.members()) {
    const std::string_view field = get_directive_field(key);
    Value* list = field.empty() ? nullptr : object.find(field);
    if (list == nullptr || !list->is_list()) continue;
    if (key.starts_with(kOrderDirective)) {
      *list = sort_list_by_element_order(*list, operands, old_object[field]);
    } else if (patch.find(field) == nullptr) {
      std::vector<Value> items(std::from_range, list->items());
      std::erase_if(
          items, [&](const Value& item) { return std::ranges::contains(operands.items(), item); });
      *list = Value::list(std::move(items));
    }
  }
}

}  // namespace

std::string_view get_directive_field(std::string_view key) {
  for (const std::string_view prefix : {kOrderDirective, kDeleteItemsDirective}) {
    if (key.starts_with(prefix)) return key.substr(prefix.size());
  }
  return {};
}

bool is_patch_directive(std::string_view key) {
  return key == kPatchDirective || key == kRetainKeysDirective || !get_directive_field(key).empty();
}

Result<> apply_strategic_merge_patch(Value& object, Value patch) {
  if (const Value* directive = patch.find(kPatchDirective)) {
    const bool is_deleted = directive->text() == "delete";
    patch.erase(kPatchDirective);
    object = is_deleted ? Value::map() : std::move(patch);
    return {};
  }
  TRY(apply_retain_keys(object, patch));
  const Value old_object = object;
  for (const auto& [key, value] : patch.members()) {
    if (is_patch_directive(key)) continue;
    Value* member = object.find(key);
    if (member != nullptr && member->is_map() && value.is_map()) {
      TRY(apply_strategic_merge_patch(*member, value));
    } else if (member != nullptr && member->is_list() && value.is_list()) {
      *member = value;
    } else if (Value inserted = to_inserted_value(value); !inserted.is_null()) {
      object.ensure(key) = std::move(inserted);
    } else {
      object.erase(key);
    }
  }
  apply_list_directives(object, patch, old_object);
  return {};
}

}  // namespace crdsmith::generators
