#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "k8s/kubernetes_version.hpp"
#include "schema/crd.hpp"
#include "schema/schema.hpp"
#include "validation/field_error.hpp"
#include "value/value.hpp"

namespace crdsmith::validation {

// Whether an unknown field is an error, a warning or ignored. The field is pruned in every mode.
enum class FieldValidation : std::uint8_t { Strict, Warn, Ignore };

// How `status` is handled in a version that has the status subresource.
enum class StatusWrite : std::uint8_t {
  Dropped,    // Ignored, as on a write to the main resource: an update keeps the old status.
  Validated,  // Validated as a subsequent write to /status.
};

struct Options {
  FieldValidation fields = FieldValidation::Strict;
  StatusWrite status = StatusWrite::Dropped;
  // If there are unknown fields, the API server reports only those. If true, other errors are
  // reported too.
  bool continues_after_unknown_fields = true;
};

// Returns whether the API server rejects the write: at least one of `errors` is not a warning.
bool has_errors(const FieldErrorList& errors);

class CompiledSchemaCache;

// Validates values against schema nodes, which must outlive the validator and must not be moved. A
// node's pattern and CEL validation rules are compiled on first use and shared by copies.
// Thread-safe.
class ValueValidator {
 public:
  ValueValidator() : ValueValidator(k8s::kNewestVersion) {}
  explicit ValueValidator(k8s::KubernetesVersion kubernetes_version);

  // Prunes, defaults and validates `value`. Unknown fields are errors. Field paths are prefixed by
  // `field`.
  FieldErrorList admit(Value& value, const schema::Schema& node, std::string_view field = {}) const;

  // The stages of `admit` that do not modify `value`; schema/coerce.hpp has pruning and defaulting.
  // If `old` is set, CEL transition rules are evaluated and errors in unchanged values are
  // ratcheted.
  FieldErrorList check_constraints(const Value& value, const schema::Schema& node,
                                   std::string_view field = {}, const Value* old = nullptr) const;
  // Checks only the OpenAPI keywords, and builds no messages.
  bool satisfies_keywords(const Value& value, const schema::Schema& node) const;
  FieldErrorList check_rules(const Value& value, const schema::Schema& node,
                             std::string_view field = {}, const Value* old = nullptr) const;

 private:
  std::shared_ptr<CompiledSchemaCache> cache_;
};

// Validates objects of one CRD version as the API server does. It keeps no reference to the CRD.
// Copies share the compiled schema. Thread-safe.
class Validator {
 public:
  Validator(const schema::Crd& crd, std::string_view version,
            k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

  const schema::Schema& get_schema() const;

  // Validates a create, or an update of `old`, which is pruned and defaulted like a stored object.
  // Modifies `object` to its stored form, without the metadata that the API server generates. The
  // caller must have matched apiVersion and kind. A CEL validation rule that fails on an unchanged
  // value is a warning.
  FieldErrorList admit(Value& object, const Value* old = nullptr,
                       const Options& options = {}) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace crdsmith::validation
