#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/finding.hpp"
#include "conversion/converter.hpp"

namespace crdsmith::registry {

// The replacement of a CRD with another of the same name. Both `check` and the plan of a rollout
// use its findings.
class CrdChange {
 public:
  CrdChange(schema::Crd old_crd, schema::Crd new_crd)
      : old_crd_(std::move(old_crd)), new_crd_(std::move(new_crd)) {}

  const schema::Crd& get_old_crd() const { return old_crd_; }
  const schema::Crd& get_new_crd() const { return new_crd_; }

  // Loads the conversion steps of `rules`, which may be null or have none. Returns an error, and
  // loads no step, unless they cover every field.
  Result<> load_conversion_steps(const rules::RuleFile* rules);

  // Returns the findings of `compat::check`. With conversion steps, it omits those about the
  // removal of a version.
  std::vector<compat::Finding> find_breaking_changes(
      k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion) const;

  // Converts `object` to `version` of the new CRD. Returns false if that is not possible offline.
  bool convert_object(Value& object, const std::string& version) const;

 private:
  schema::Crd old_crd_;
  schema::Crd new_crd_;
  std::optional<conversion::Converter> converter_;
};

// Returns whether `class_names` contains the class of `finding`. The class of a harmless finding is
// "harmless".
bool matches_finding_classes(const compat::Finding& finding,
                             const std::vector<std::string>& class_names);

}  // namespace crdsmith::registry
