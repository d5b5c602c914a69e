#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "validation/object/compiled_schema.hpp"
#include "value/value.hpp"

namespace crdsmith::validation {

// A value and its old value in an update, for CEL transition rules and ratcheting. Only declared
// members and items of associative lists have an old value. A CorrelatedValue must not outlive its
// parent.
class CorrelatedValue {
 public:
  CorrelatedValue(const Value& value, const Value* old, const CompiledSchema& compiled)
      : value_(value), old_(old), compiled_(compiled) {}
  // Correlates the root of `object` with `old`. The API server treats the root, its apiVersion and
  // its kind as changed.
  static CorrelatedValue from_object(const Value& object, const Value* old,
                                     const CompiledSchema& compiled);

  CorrelatedValue correlate_member(const Member& member, const CompiledSchema& compiled) const;
  CorrelatedValue correlate_item(const Value& item) const;

  const Value& get_value() const { return value_; }
  const Value* get_old_value() const { return old_; }
  const CompiledSchema& get_schema() const { return compiled_; }

  bool is_unchanged() const;
  // Returns `is_unchanged()` of this value, or of its nearest ancestor that has an old value.
  bool is_in_unchanged_value() const;

 private:
  enum class ChangeState : std::uint8_t { Unknown, Unchanged, Changed };

  CorrelatedValue make_child(const Value& value, const Value* old,
                             const CompiledSchema& compiled) const;
  bool equals_old_value() const;

  const Value& value_;
  const Value* old_;
  const CompiledSchema& compiled_;
  const CorrelatedValue* parent_ = nullptr;
  bool is_root_ = false;
  mutable ChangeState change_state_ = ChangeState::Unknown;
  mutable std::unique_ptr<std::unordered_map<std::string, const Value*>> old_items_;
};

}  // namespace crdsmith::validation
