#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "encoding/yaml/edit/source_lines.hpp"

namespace crdsmith {

// A member of a map or an item of a list in the text that is edited.
struct SourceEntry {
  const SyntaxNode* parent = nullptr;
  const SyntaxNode* node = nullptr;
  const Value* value = nullptr;
  std::size_t begin = 0;  // The offset of its key or dash.
  // The start offset of the enclosing erased range; `std::nullopt` if the entry is not erased.
  std::optional<std::size_t> erased_begin;
};

// Finds the source text of a moved value by its position, which a move preserves.
class SourceMap {
 public:
  explicit SourceMap(const SourceLines& source) : source_(source) {}

  // Adds `node`, which was parsed as `value`, and its descendants.
  void add_erased_node(const SyntaxNode& parent, const SyntaxNode& node, const Value& value,
                       std::size_t erased_begin);
  // Adds the descendants of `node` that contain a template action and were not added before.
  void add_templated_node(const SyntaxNode& node, const Value& value);

  // Returns the SourceEntry that `value` was parsed from, or one for each template branch that sets
  // it.
  std::vector<const SourceEntry*> find_entries(const Value& value) const;
  // Whether `value` or a value inside it has a SourceEntry.
  bool contains_entry(const Value& value) const;

 private:
  using Key = std::pair<std::uint32_t, std::uint32_t>;

  static Key get_key(const Value& value) {
    return {value.position().line, value.position().column};
  }

  const SourceLines& source_;
  std::multimap<Key, SourceEntry> entries_;
};

}  // namespace crdsmith
