#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fieldpath/managed_fields.hpp"
#include "rollout/cluster/snapshot.hpp"
#include "rollout/preflight/object_findings.hpp"

namespace crdsmith::rollout {

// The update that a migration sends for one object.
struct Rewrite {
  // The object in the version of the request. Its managedFields are still those that were read.
  Value object;
  fieldpath::ManagedFields entries;
  bool moves_entries = false;
  // Whether the object must be written even if it is migrated and has no selected managedFields
  // entry.
  bool is_required = false;
  // Whether the first write saves the field sets; see managed_fields_backup.hpp.
  bool saves_field_sets = false;
  std::optional<Value>
      original;  // The object to back up, if that is not a version of the snapshot.

  // Serializes `object` with its managedFields replaced by `managed_fields`.
  std::string format_body(const fieldpath::ManagedFields& managed_fields) const;
};

// Computes the write that migrates an object. Implementations are thread-safe.
class ObjectTransformer {
 public:
  virtual ~ObjectTransformer() = default;

  // Returns the versions that each snapshot must have.
  virtual std::vector<std::string> get_required_versions() const = 0;

  // Returns whether the content of `object` needs no write. Revisions above `stored_after` are in
  // the storage version.
  virtual bool is_migrated(const Value& object, std::uint64_t stored_after) const = 0;

  // Adds the data loss of the write to `findings`. Returns std::nullopt if only a webhook that is
  // not in use yet can convert the object.
  virtual Result<std::optional<Rewrite>> transform_object(const Snapshot& snapshot,
                                                          ObjectFindings& findings) const = 0;
};

// Returns the paths of the values in `sent` that are missing or different in the server's `reply`.
// A metadata field is included only if it is missing, because admission often writes a timestamp or
// a username to metadata.
std::vector<Path> find_lost_fields(const Value& sent, const Value& reply);
// Like `find_lost_fields`, but includes changed metadata, except the fields that every write
// changes.
std::vector<Path> find_changed_fields(const Value& sent, const Value& reply);

}  // namespace crdsmith::rollout
