#pragma once

#include <optional>
#include <string>

#include "conversion/converter.hpp"

namespace crdsmith::rollout {

inline constexpr const char* kLastAppliedAnnotation =
    "kubectl.kubernetes.io/last-applied-configuration";

// Returns the version of the manifest in the last-applied-configuration annotation of `object`, or
// an empty string if it has none.
std::string get_last_applied_version(const Value& object);

// Client-side `kubectl apply` removes the fields that the last-applied-configuration annotation has
// and the new manifest lacks, so both must be in one version. This converts the annotation once its
// version cannot be applied any more.
class LastAppliedConverter {
 public:
  // `staged` is the CRD while objects are written, and `final_crd` the CRD after the run.
  LastAppliedConverter(schema::Crd staged, schema::Crd final_crd,
                       std::optional<conversion::Converter> converter);

  bool should_convert_annotation(const std::string& version) const;

  // Returns whether the last-applied-configuration annotation of `object` changed.
  Result<bool> convert_annotation(Value& object) const;

 private:
  bool has_rules_for_version(const std::string& version) const;

  schema::Crd staged_;
  schema::Crd final_crd_;
  std::string target_version_;
  std::optional<conversion::Converter> converter_;
};

}  // namespace crdsmith::rollout
