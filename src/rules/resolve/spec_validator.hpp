#pragma once

#include <map>
#include <memory>
#include <span>

#include "base/error.hpp"
#include "validation/object/validator.hpp"
#include "value/path.hpp"

namespace crdsmith::rules {

// Validates the desired spec that `resolve` computes. Thread-safe.
class SpecValidator {
 public:
  SpecValidator() = default;
  explicit SpecValidator(std::shared_ptr<const schema::Schema> root);

  // Returns the errors that the API server would report for the spec of `object`. CEL transition
  // rules are not evaluated. Errors that `stored_spec` already has are ratcheted. `stored_spec` is
  // null for an object that the API server has not stored.
  validation::FieldErrorList find_errors(
      const Value& object, const Value* stored_spec,
      k8s::KubernetesVersionRange kubernetes_versions = {}) const;

 private:
  validation::FieldErrorList find_release_errors(const validation::ValueValidator& validator,
                                                 const Value& object,
                                                 const Value* stored_spec) const;
  validation::FieldErrorList find_defaulted_errors(const validation::ValueValidator& validator,
                                                   const Value& object,
                                                   const Value* stored_spec) const;

  std::shared_ptr<const schema::Schema> root_;
  std::map<k8s::KubernetesVersion, validation::ValueValidator> validators_;
};

// Returns a Refused error that lists `errors`, without the values at `sensitive` paths.
Error make_invalid_spec_error(const validation::FieldErrorList& errors,
                              std::span<const Path> sensitive);

}  // namespace crdsmith::rules
