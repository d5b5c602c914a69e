#pragma once

#include <span>
#include <string>
#include <vector>

#include "encoding/yaml/yaml_reader.hpp"

namespace crdsmith {

// A new member of a map, or a new item of a list if `key` is null.
struct Addition {
  const std::string* key;
  const Value* value;
};

// The changes to the children of one list or map.
struct EditScript {
  explicit EditScript(std::size_t entries)
      : old_values(entries), new_values(entries), additions(entries + 1) {}

  std::vector<const Value*> old_values;
  std::vector<const Value*> new_values;          // Null for a child that is removed.
  std::vector<std::vector<Addition>> additions;  // `additions[i]` is inserted before child i.
};

// A new key is inserted after the retained key that precedes it in natural order.
EditScript build_map_edit_script(const SyntaxNode& map, const Value& current, const Value& desired);
EditScript build_list_edit_script(std::span<const Value> current, std::span<const Value> desired);

}  // namespace crdsmith
