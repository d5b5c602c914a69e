#pragma once

#include <string>

#include "rollout/apply/selection.hpp"

// Without a webhook, objects are converted individually. A typed client that read an object in
// another version's schema would treat fields as missing, and erase them with its next update.
// Therefore the CRD is paused during the conversion: it serves only a schemaless version that no
// typed client uses. The old versions retain their schemas, so that a later run can read them, and
// each has an added field whose default is the version's name. Each object that is stored in an old
// version thus records its schema version, across any number of writes, until the write that
// converts the object. Therefore no object is converted twice.
namespace crdsmith::rollout {

inline constexpr const char* kPauseVersion = "crdsmith-converting";
// The version for dry runs before the CRD is paused. Its name is distinct, so that an API server
// that has not observed the paused CRD rejects a converted object instead of pruning the object to
// the old storage version.
inline constexpr const char* kTrialVersion = "crdsmith-trial";
// The version in ownerReferences while the CRD is paused. The garbage collector deletes a dependent
// if a discovered version returns 404 for the owner object, but retries for an undiscovered
// version. This version is never served, so it is never discovered.
inline constexpr const char* kUnservedReferenceVersion = "crdsmith-paused";
inline constexpr const char* kShapeField = "crdsmithShape";

bool is_paused(const schema::Crd& crd);
// Only `upgrade`, with the same CRD and rules file, may change a paused CRD.
Result<> reject_paused_crd(const schema::Crd& crd);

// Returns the version that a paused CRD's objects are being converted to.
std::string get_conversion_target(const schema::Crd& paused);

// Returns the paused CRD, which is installed while objects are converted. Its storage version is
// that of `desired`.
DesiredCrd build_paused_crd(const schema::Crd& live, const DesiredCrd& desired);

// Returns the spec.versions of `live`, plus `kTrialVersion` and an unserved `storage_version`.
Value build_trial_versions(const schema::Crd& live, const std::string& storage_version);

// Returns `live` with only the versions from which objects are migrated to `storage_version`, and
// with their schemas as they were before the upgrade.
schema::Crd extract_old_versions(const schema::Crd& live, const std::string& storage_version);

// Returns the version whose schema `object` conforms to. `object` belongs to a paused CRD.
std::string get_shape_version(const Value& object, const std::string& conversion_target);

}  // namespace crdsmith::rollout
