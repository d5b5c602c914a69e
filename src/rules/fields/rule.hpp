#pragma once

#include <memory>
#include <vector>

#include "rules/arguments.hpp"
#include "rules/fields/object_edit.hpp"

namespace crdsmith::rules {

// The fields that a field rule affects. They determine the order of field rules, and are used to
// detect contradictions.
struct RuleEffects {
  const FieldRef* subject;                        // The field that the field rule reads.
  bool removes_subject = false;                   // The subject is a legacy field, and is removed.
  bool sets_default = false;                      // The subject gets a default.
  bool pins_subject = false;                      // The subject always comes from the spec.
  const FieldRef* successor = nullptr;            // The field that receives the subject's value.
  std::vector<const FieldRef*> exclusive_fields;  // Fields of which at most one may be set.
};

// A field rule: one item of `fields:`. Its edits through ObjectEdit also update managedFields.
class Rule {
 public:
  Rule() = default;
  Rule(const Rule&) = delete;
  Rule& operator=(const Rule&) = delete;
  virtual ~Rule() = default;

  virtual RuleEffects get_effects() const = 0;
  // Validates the field rule against `schema` and applies it to `schema`. Idempotent.
  virtual Result<> decorate(Value& schema) const = 0;
  virtual Result<> normalize(ObjectEdit& edit) const = 0;
  // Called by `restore` after the changes of `normalize` are reverted.
  virtual Result<> finish_restore(ObjectEdit& /*edit*/) const { return {}; }
};

using RulePointer = std::unique_ptr<const Rule>;

// One reader for each kind of field rule. rule_file.cpp maps each kind name to its reader.
Result<RulePointer> read_default(const Arguments& arguments);
Result<RulePointer> read_exclusive(const Arguments& arguments);
Result<RulePointer> read_ignore(const Arguments& arguments);
Result<RulePointer> read_mirror(const Arguments& arguments);
Result<RulePointer> read_pin(const Arguments& arguments);
Result<RulePointer> read_reference(const Arguments& arguments);
Result<RulePointer> read_rename(const Arguments& arguments);
Result<RulePointer> read_trim_prefix(const Arguments& arguments);

// Constructs a `Kind` and calls its `read_arguments`.
template <class Kind>
Result<RulePointer> read_rule(const Arguments& arguments) {
  auto rule = std::make_unique<Kind>();
  TRY(rule->read_arguments(arguments));
  return RulePointer(std::move(rule));
}

}  // namespace crdsmith::rules
