#pragma once

#include <optional>
#include <string>

#include "fieldpath/managed_fields.hpp"
#include "rollout/apply/selection.hpp"

namespace crdsmith::rollout {

// The server-side apply that updates a live CRD to the desired CRD, computed offline.
struct ApplyPlan {
  Value body;
  // The managedFields to set first. The previous installer still owns the spec, and while it
  // does, an apply cannot remove fields that the manifest no longer has.
  std::optional<fieldpath::ManagedFields> transferred_entries;
  // The CRD after the apply: `body`, plus the labels, annotations and conversion that other field
  // managers own.
  schema::Crd outcome;
  // Whether the write changes anything other than the spec.
  bool changes_metadata = true;
};

Result<ApplyPlan> build_apply_plan(const DesiredCrd& desired, const schema::Crd* live);

// Returns whether the specs of `expected` and `live` are equal after defaulting. False negatives
// are possible, since the server also drops empty values; false positives are not.
bool has_same_spec(const schema::Crd& expected, const schema::Crd& live);

}  // namespace crdsmith::rollout
