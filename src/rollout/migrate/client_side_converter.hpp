#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rollout/migrate/last_applied.hpp"
#include "rollout/migrate/object_transformer.hpp"
#include "rollout/plan/plan.hpp"
#include "rollout/upgrade/list_type_changes.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::rollout {

// Applies the conversion steps client-side, in place of a conversion webhook. Converts objects and
// their managedFields to the storage version of the final CRD. Before the CRD is paused, the result
// is a prediction.
class ClientSideConverter : public ObjectTransformer {
 public:
  // Objects are read while `current` is the live CRD.
  ClientSideConverter(const Plan& plan, const conversion::Converter& converter,
                      const schema::Crd& current, ObjectSelection::Conversion conversion,
                      k8s::KubernetesVersion kubernetes_version);

  std::vector<std::string> get_required_versions() const override { return stored_versions_; }
  bool is_migrated(const Value& object, std::uint64_t stored_after) const override;
  Result<std::optional<Rewrite>> transform_object(const Snapshot& snapshot,
                                                  ObjectFindings& findings) const override;

 private:
  // The apiVersion of `object` is the version whose schema it conforms to.
  Result<Rewrite> convert_object(Value object, ObjectFindings& findings) const;
  Result<> translate_entries(Rewrite& rewrite) const;
  bool is_valid(const Rewrite& rewrite) const;

  const schema::Crd final_crd_;
  const ObjectSelection::Conversion conversion_;
  const bool is_paused_;
  // The version of an object without the shape field, while the CRD is paused.
  const std::string unmarked_shape_;
  // The stored versions before the CRD was paused.
  const std::vector<std::string> stored_versions_;
  const std::string version_;
  const conversion::Converter converter_;
  const conversion::Converter dropping_converter_;
  const validation::Validator validator_;
  const ListTypeChanges list_type_changes_;
  const LastAppliedConverter last_applied_;
};

}  // namespace crdsmith::rollout
