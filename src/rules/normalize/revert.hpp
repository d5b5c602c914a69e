#pragma once

#include <span>

#include "k8s/kubernetes_version.hpp"
#include "rules/fields/object_edit.hpp"

// Reverts one group of changes inside their scope: the object, list item or map value that they
// were made in.
namespace crdsmith::rules {

struct NormalizedScope {
  const Path& path;
  const schema::Schema& schema;
  const Value& value;  // The value at `path` immediately after normalization.
};

// Reverts `group` in `scope`, which must be unmodified since normalization.
void revert_changes(std::span<const Change> group, Value& scope);

// Reverts `group` in `reconciled`, which corresponds to `normalized`, and preserves the values that
// the controller updated. Returns a Refused error if the deprecated field cannot represent an
// updated value.
Result<> revert_group_preserving_updates(std::span<const Change> group,
                                         const NormalizedScope& normalized,
                                         k8s::KubernetesVersionRange kubernetes_versions,
                                         Value& reconciled);

}  // namespace crdsmith::rules
