#include "value/value_size.hpp"

#include <algorithm>

namespace crdsmith {

ValueSize compute_value_size(const Value& value) {
  ValueSize size{sizeof(Member) + value.text().size(), 0};
  const auto add_child = [&](const Value& child, std::size_t key_bytes) {
    const ValueSize child_size = compute_value_size(child);
    size = {size.bytes + key_bytes + child_size.bytes, std::max(size.depth, child_size.depth + 1)};
  };
  for (const Value& item : value.items()) add_child(item, 0);
  for (const auto& [key, child] : value.members()) add_child(child, key.size());
  return size;
}

}  // namespace crdsmith
