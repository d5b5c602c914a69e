#include "encoding/yaml/edit/edit_script.hpp"

#include <algorithm>
#include <map>

#include "base/text_diff.hpp"
#include "encoding/yaml/yaml_writer.hpp"

namespace crdsmith {

EditScript build_map_edit_script(const SyntaxNode& map, const Value& current,
                                 const Value& desired) {
  EditScript script(map.children.size());
  std::map<std::string_view, std::size_t, decltype(&is_in_natural_order)> retained(
      is_in_natural_order);
  for (std::size_t i = 0; i < map.children.size(); ++i) {
    const std::string& key = map.children[i].key;
    script.new_values[i] = desired.find(key);
    script.old_values[i] = current.find(key);
    if (script.old_values[i] == nullptr)
      script.old_values[i] = script.new_values[i] = &current;  // The child is a merge key.
    if (script.new_values[i] != nullptr) retained[key] = i;
  }
  for (const auto& [key, value] : desired.members()) {
    const auto next = retained.lower_bound(key);
    if (next != retained.end() && next->first == key) continue;
    // The key is inherited through a merge key.
    if (const Value* inherited = current.find(key); inherited != nullptr && *inherited == value)
      continue;
    script.additions[next == retained.begin() ? 0 : std::prev(next)->second + 1].push_back(
        {&key, &value});
  }
  for (auto& additions : script.additions) {
    std::ranges::sort(additions, is_in_natural_order,
                      [](const Addition& addition) -> auto& { return *addition.key; });
  }
  return script;
}

EditScript build_list_edit_script(std::span<const Value> current, std::span<const Value> desired) {
  EditScript script(current.size());
  for (std::size_t i = 0; i < current.size(); ++i)
    script.old_values[i] = script.new_values[i] = &current[i];
  // Items that were modified in place remain paired, even if an item now equals the old value of an
  // adjacent item.
  if (std::ranges::equal(current, desired, {}, &Value::position, &Value::position)) {
    for (std::size_t i = 0; i < current.size(); ++i) script.new_values[i] = &desired[i];
    return script;
  }
  const auto equal = [&](std::size_t i, std::size_t j) { return current[i] == desired[j]; };
  for (auto [i, old_end, j, new_end] : compute_hunks(current.size(), desired.size(), equal)) {
    for (; i < old_end; ++i) script.new_values[i] = j < new_end ? &desired[j++] : nullptr;
    for (; j < new_end; ++j) script.additions[old_end].push_back({nullptr, &desired[j]});
  }
  return script;
}

}  // namespace crdsmith
