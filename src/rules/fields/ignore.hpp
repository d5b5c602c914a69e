#pragma once

#include <string>
#include <vector>

#include "rules/fields/rule.hpp"

namespace crdsmith::rules {

// A field rule that accepts a legacy field and ignores its value.
class IgnoreRule : public Rule {
 public:
  virtual Result<> read_arguments(const Arguments& arguments);

  RuleEffects get_effects() const override { return {.subject = &field_, .removes_subject = true}; }
  Result<> decorate(Value& schema) const override;
  Result<> normalize(ObjectEdit& edit) const override;

 protected:
  Result<> read_common_arguments(const Arguments& arguments);

  FieldRef field_;
  std::vector<std::string> list_keys_;
  std::string description_;

 private:
  Value schema_;
  std::string advice_ = "it has no effect";
};

}  // namespace crdsmith::rules
