#pragma once

#include <string>
#include <vector>

#include "rules/fields/rule.hpp"

namespace crdsmith::rules {

// A field rule that moves a legacy field's value to its replacement field, the successor.
class FieldReplacementRule : public Rule {
 public:
  RuleEffects get_effects() const override {
    return {.subject = &from_, .removes_subject = true, .successor = &to_};
  }
  Result<> normalize(ObjectEdit& edit) const override;

 protected:
  Result<> read_common_arguments(const Arguments& arguments);
  // Declares the legacy field as `legacy` unless `schema` already declares it, and returns its
  // schema.
  Result<Value> declare_legacy_field(Value& schema, Value legacy) const;

  // Returns the length of the common prefix of `from_.keys` and `to_.keys`.
  std::size_t count_common_keys() const;

  // Converts `legacy` to the type of the successor.
  virtual Result<Value> convert_value(Value legacy, const ObjectEdit& edit) const = 0;
  // The inverse of `convert_value`. Returns `std::nullopt` if `legacy` cannot represent
  // `successor`.
  virtual std::optional<Value> convert_to_legacy_value(const Value& successor,
                                                       const schema::Schema& legacy) const = 0;
  // Returns the keys, relative to the successor, that the legacy field's field managers will own.
  virtual const std::vector<std::string>& get_owned_suffix(const Value& converted) const = 0;
  // Returns whether any value of the successor takes precedence over `converted`.
  virtual bool is_always_overridden(const Value& /*converted*/) const { return false; }

  FieldRef from_;
  FieldRef to_;

 private:
  Result<> check_validations(Value& schema) const;
  Result<> move_value(ObjectEdit& edit) const;
  Result<bool> has_legacy_precedence(ObjectEdit& edit, const Value& successor) const;

  std::vector<std::string> list_keys_;
  std::string description_;
  std::string advice_;
  ReverseMapping moved_mapping_;
  ReverseMapping overridden_mapping_;
};

}  // namespace crdsmith::rules
