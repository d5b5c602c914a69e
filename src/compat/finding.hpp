#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "value/path.hpp"
#include "value/value.hpp"

namespace crdsmith::compat {

enum class FindingClass : std::uint8_t { Rejects, Prunes, Changes, Ownership, Api, Unknown };

// Returns the name of `kind` in reports, such as "rejects".
std::string_view get_class_name(FindingClass kind);

// One incompatibility between an old and a new CRD.
struct Finding {
  std::string crd;
  std::string version;  // Empty if the finding applies to the whole CRD.
  Path path;            // The field path; empty if the finding applies to no field.
  FindingClass kind = FindingClass::Unknown;
  std::string message;
  std::string hint;  // The suggested remediation, or empty.
  // The variants of `message` on other Kubernetes releases, which a baseline entry also matches.
  std::vector<std::string> other_messages;
  // The releases that have the finding, in ascending order. Empty unless a range of several
  // releases was checked.
  std::vector<k8s::KubernetesVersion> kubernetes_versions;
  // True if no client loses data or functionality, as with a default on a new field.
  bool is_harmless = false;
  // True if the change affects the stored value, and causes the new CRD to reject the witness.
  bool is_rejected_storage_change = false;

  // A complete object that the old CRD accepts, and for which the new CRD has the outcome `kind`.
  Value witness;
  // For a CEL transition rule: the stored object that cannot be updated to the witness.
  Value previous;
  Value suggested_rule;  // A field rule for `fields:` in a rules file; null if none applies.

  // Returns whether the finding affects `object`, of `version`. Null if independent of the object.
  std::function<bool(const Value& object)> affects;
  std::optional<std::size_t> object_count;  // `std::nullopt` if no objects were checked.
  std::vector<std::string> objects;         // The names of the first affected objects.

  void count_affected_object(const Value& object, const std::string& name);
};

// Sets the `kubernetes_versions` of `findings` to `group`, if `range` has several releases.
void set_finding_versions(std::span<Finding> findings, k8s::KubernetesVersionRange group,
                          k8s::KubernetesVersionRange range);

// Merges the findings that differ only in their releases and witnesses, and keeps the witness of
// the newest release. The findings of a CRD must be ordered by release.
void merge_version_findings(std::vector<Finding>& findings);

}  // namespace crdsmith::compat
