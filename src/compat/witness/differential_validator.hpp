#pragma once

#include <optional>
#include <string>

#include "compat/diff/obligations.hpp"
#include "schema/crd.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::compat {

bool evaluate_rule(const validation::CompiledRule& rule, const schema::Schema& node,
                   const Value& value, const Value* previous);

// The schemas that are applied to an object between a write and a read, without a conversion
// webhook. They are root schemas, or the schema nodes of one value.
struct ReadPath {
  const schema::Schema* storage = nullptr;
  const schema::Schema* reader = nullptr;

  // Returns the object that a client reads after `admitted` was stored.
  Value read_stored_value(Value admitted) const;

  bool operator==(const ReadPath&) const = default;
};

// Validates concrete objects against the old and the new schema of one version.
class DifferentialValidator {
 public:
  DifferentialValidator(const schema::Crd& old_crd, const schema::Crd& new_crd,
                        const std::string& version, k8s::KubernetesVersion kubernetes_version);

  k8s::KubernetesVersion get_kubernetes_version() const { return kubernetes_version_; }
  const schema::Schema& get_old_schema() const { return old_.get_schema(); }
  const schema::Schema& get_new_schema() const { return new_.get_schema(); }

  // Returns a copy that compares objects as they are read back, and not as they are admitted.
  DifferentialValidator copy_with_read_paths(const ReadPath& old_path,
                                             const ReadPath& new_path) const;

  // Sets the apiVersion, kind and namespace of `object`.
  void set_object_identity(Value& object) const;

  // Returns whether `object` violates `obligation`. `previous` is only for obligations on updates.
  bool violates_obligation(const Obligation& obligation, const Value& object,
                           const Value* previous = nullptr) const;

  // Returns the effect of the new CRD on `object`, or `std::nullopt` if the old CRD rejects
  // `object` or both CRDs store it identically.
  std::optional<FindingClass> classify_outcome(const Value& object,
                                               const Value* previous = nullptr) const;

 private:
  bool exceeds_cost_limit(const Value& object) const;

  k8s::KubernetesVersion kubernetes_version_;
  validation::Validator old_;
  validation::Validator new_;
  std::string api_version_;
  std::string kind_;
  bool is_namespaced_;
  Value old_subresources_;
  Value new_subresources_;
  std::optional<std::pair<ReadPath, ReadPath>> read_paths_;
};

}  // namespace crdsmith::compat
