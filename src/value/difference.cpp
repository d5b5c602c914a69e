#include "value/difference.hpp"

#include <algorithm>
#include <string_view>
#include <unordered_set>

namespace crdsmith {
namespace {

void collect_differences(const Value& old_value, const Value* new_value, Path& path,
                         std::vector<Difference>& found) {
  if (new_value != nullptr && old_value.is_map() && new_value->is_map()) {
    for (const auto& [key, value] : old_value.members()) {
      const auto step = path.enter_step(key);
      collect_differences(value, new_value->find(key), path, found);
    }
  } else if (new_value != nullptr && old_value.is_list() && new_value->is_list()) {
    for (std::size_t i = 0; i < old_value.items().size(); ++i) {
      const auto step = path.enter_step(i);
      const Value* item = i < new_value->items().size() ? &new_value->items()[i] : nullptr;
      collect_differences(old_value.items()[i], item, path, found);
    }
  } else if (new_value == nullptr || old_value != *new_value) {
    found.push_back({path, &old_value, new_value});
  }
}

}  // namespace

std::vector<Difference> compute_differences(const Value& old_value, const Value& new_value) {
  std::vector<Difference> found;
  Path path;
  collect_differences(old_value, &new_value, path, found);
  return found;
}

std::vector<const Value*> find_missing_items(const Value& old_value, const Value& new_value) {
  // Only lists of strings are long enough to need a hash set.
  std::unordered_set<std::string_view> texts;
  for (const Value& item : new_value.items()) {
    if (item.is_string()) texts.insert(item.text());
  }
  std::vector<const Value*> missing;
  for (const Value& item : old_value.items()) {
    const bool is_retained = item.is_string() ? texts.contains(item.text())
                                              : std::ranges::contains(new_value.items(), item);
    if (!is_retained) missing.push_back(&item);
  }
  return missing;
}

bool contains_value(const Value& tree, const Value& needle) {
  return tree == needle ||
         std::ranges::any_of(tree.items(),
                             [&](const Value& item) { return contains_value(item, needle); }) ||
         std::ranges::any_of(tree.members(), [&](const Member& member) {
           return contains_value(member.value, needle);
         });
}

}  // namespace crdsmith
