#include "validation/object/correlated_value.hpp"

#include <algorithm>

#include "encoding/json/json.hpp"

namespace crdsmith::validation {
namespace {

bool is_associative_list(const CompiledSchema& compiled) {
  return compiled.node->list_type == schema::Schema::ListType::Map;
}

// Returns the serialized `keys` of `item`, or an empty string if one is absent or not a scalar.
std::string format_item_key(const Value& item, const std::vector<std::string>& keys) {
  std::string item_key;
  for (const std::string& key : keys) {
    const Value& child = item[key];
    if (child.is_null() || child.is_map() || child.is_list()) return {};
    item_key.append(to_json(child)).push_back(',');
  }
  return item_key;
}

}  // namespace

CorrelatedValue CorrelatedValue::from_object(const Value& object, const Value* old,
                                             const CompiledSchema& compiled) {
  CorrelatedValue correlated(object, old, compiled);
  correlated.is_root_ = true;
  correlated.change_state_ = ChangeState::Changed;
  return correlated;
}

CorrelatedValue CorrelatedValue::make_child(const Value& value, const Value* old,
                                            const CompiledSchema& compiled) const {
  CorrelatedValue correlated(value, old, compiled);
  correlated.parent_ = this;
  return correlated;
}

CorrelatedValue CorrelatedValue::correlate_member(const Member& member,
                                                  const CompiledSchema& compiled) const {
  CorrelatedValue correlated =
      make_child(member.value, old_ != nullptr ? old_->find(member.key) : nullptr, compiled);
  if (is_root_ && (member.key == "apiVersion" || member.key == "kind")) {
    correlated.change_state_ = ChangeState::Changed;
  }
  return correlated;
}

CorrelatedValue CorrelatedValue::correlate_item(const Value& item) const {
  if (old_ == nullptr || !is_associative_list(compiled_))
    return make_child(item, nullptr, compiled_.get_item_schema());
  const std::vector<std::string>& keys = compiled_.node->list_keys;
  if (!old_items_) {
    old_items_ = std::make_unique<std::unordered_map<std::string, const Value*>>();
    for (const Value& old : old_->items()) old_items_->emplace(format_item_key(old, keys), &old);
    old_items_->erase("");
  }
  const auto found = old_items_->find(format_item_key(item, keys));
  return make_child(item, found != old_items_->end() ? found->second : nullptr,
                    compiled_.get_item_schema());
}

bool CorrelatedValue::is_unchanged() const {
  if (old_ == nullptr) return false;
  if (change_state_ == ChangeState::Unknown)
    change_state_ = equals_old_value() ? ChangeState::Unchanged : ChangeState::Changed;
  return change_state_ == ChangeState::Unchanged;
}

bool CorrelatedValue::is_in_unchanged_value() const {
  return old_ == nullptr && parent_ != nullptr ? parent_->is_in_unchanged_value() : is_unchanged();
}

// Ignores the order of associative lists. An undeclared member counts as changed.
bool CorrelatedValue::equals_old_value() const {
  if (value_.is_map() && old_->is_map()) {
    return value_.members().size() == old_->members().size() &&
           std::ranges::all_of(value_.members(), [&](const Member& child) {
             const CompiledSchema* compiled = compiled_.find_member(child.key);
             return compiled != nullptr && correlate_member(child, *compiled).is_unchanged();
           });
  }
  if (value_.is_list() && old_->is_list() && is_associative_list(compiled_)) {
    return value_.items().size() == old_->items().size() &&
           std::ranges::all_of(value_.items(), [&](const Value& child) {
             return correlate_item(child).is_unchanged();
           });
  }
  return value_ == *old_;
}

}  // namespace crdsmith::validation
