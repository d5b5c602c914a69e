#include "fieldpath/moved_fields.hpp"

#include <algorithm>

#include "value/difference.hpp"

namespace crdsmith::fieldpath {
namespace {

// Returns whether `value` appears at a changed path of `after`. A scalar that changes in place
// keeps its field manager, unless its old value moved and another field reuses the name.
bool is_value_moved(const Value& value, const Value& before, const Value& after) {
  return std::ranges::any_of(compute_differences(after, before), [&](const Difference& difference) {
    return contains_value(*difference.old_value, value);
  });
}

}  // namespace

std::vector<Path> find_moved_fields(const FieldSet& owned, const Value* before,
                                    const Value& after) {
  const auto is_moved = [&](const Value* old_value, const Value* new_value) {
    if (before == nullptr) return new_value == nullptr;
    if (old_value == nullptr) return false;
    if (new_value == nullptr || old_value->is_map() != new_value->is_map() ||
        old_value->is_list() != new_value->is_list()) {
      return true;
    }
    return !old_value->is_map() && !old_value->is_list() && *old_value != *new_value &&
           is_value_moved(*old_value, *before, after);
  };
  std::vector<Path> moved;
  owned.for_each_member(before != nullptr ? *before : after, after,
                        [&](const Path& path, const Value* old_value, const Value* new_value) {
                          if (!moved.empty() && path.starts_with(moved.back())) return;
                          if (is_moved(old_value, new_value)) moved.push_back(path);
                        });
  return moved;
}

}  // namespace crdsmith::fieldpath
