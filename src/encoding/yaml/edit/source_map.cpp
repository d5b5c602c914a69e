#include "encoding/yaml/edit/source_map.hpp"

#include <algorithm>
#include <ranges>

namespace crdsmith {
namespace {

// Returns null for a merge key, and inside a key that several template branches set.
const Value* find_child_value(const SyntaxNode& node, const Value& value, std::size_t index) {
  if (node.is_map) return value.find(node.children[index].key);
  return index < value.items().size() ? &value.items()[index] : nullptr;
}

}  // namespace

void SourceMap::add_erased_node(const SyntaxNode& parent, const SyntaxNode& node,
                                const Value& value, std::size_t erased_begin) {
  entries_.emplace(
      get_key(value),
      SourceEntry{&parent, &node, &value, source_.find_entry_begin(parent, node), erased_begin});
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    if (const Value* child = find_child_value(node, value, i))
      add_erased_node(node, node.children[i], *child, erased_begin);
  }
}

void SourceMap::add_templated_node(const SyntaxNode& node, const Value& value) {
  for (std::size_t i = 0; i < node.children.size(); ++i) {
    const SyntaxNode& entry = node.children[i];
    const Value* child = find_child_value(node, value, i);
    const std::size_t begin = source_.find_entry_begin(node, entry);
    if (child == nullptr || source_.get_syntax().get_actions(begin, entry.end).empty()) continue;
    const auto [first, last] = entries_.equal_range(get_key(*child));
    if (std::none_of(first, last, [&](const auto& added) { return added.second.node == &entry; }))
      entries_.emplace(get_key(*child), SourceEntry{&node, &entry, child, begin});
    add_templated_node(entry, *child);
  }
}

std::vector<const SourceEntry*> SourceMap::find_entries(const Value& value) const {
  const auto [first, last] = entries_.equal_range(get_key(value));
  // A list item has the same position as its first member or item.
  const auto candidates = std::ranges::subrange(first, last) | std::views::values;
  if (candidates.empty()) return {};
  const auto get_similarity = [&](const SourceEntry& entry) {
    return std::pair(*entry.value == value, entry.value->type() == value.type());
  };
  const Value* best = (*std::ranges::max_element(candidates, {}, get_similarity)).value;
  std::vector<const SourceEntry*> entries;
  for (const SourceEntry& entry : candidates) {
    if (entry.value == best) entries.push_back(&entry);
  }
  return entries;
}

bool SourceMap::contains_entry(const Value& value) const {
  const auto contains = [&](const Value& inner) { return contains_entry(inner); };
  return !entries_.empty() &&
         (entries_.contains(get_key(value)) || std::ranges::any_of(value.items(), contains) ||
          std::ranges::any_of(value.members(), contains, &Member::value));
}

}  // namespace crdsmith
