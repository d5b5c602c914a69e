#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "fieldpath/field_set.hpp"
#include "k8s/group_version.hpp"
#include "value/value.hpp"

namespace crdsmith::fieldpath {

// One item of metadata.managedFields.
struct ManagedFieldsEntry {
  std::string manager;
  std::string operation;  // "Apply" or "Update".
  std::string api_version;
  std::string subresource;
  std::string time;
  FieldSet fields;

  // Returns whether the API server identifies this managedFields entry and `other` by the same key,
  // and therefore keeps only one.
  bool has_same_key(const ManagedFieldsEntry& other) const;

  bool operator==(const ManagedFieldsEntry&) const = default;

  std::string get_version() const {
    return std::string(k8s::parse_api_version(api_version).version);
  }
};

using ManagedFields = std::vector<ManagedFieldsEntry>;

Result<ManagedFields> parse_managed_fields(const Value& object);

// Returns the managedFields value that a write request must contain to store exactly `entries`.
Value to_managed_fields(std::span<const ManagedFieldsEntry> entries);

// Appends `entry` to `entries`, or merges it into the managedFields entry that has the same key.
void merge_entry(ManagedFields& entries, ManagedFieldsEntry entry);

// Returns the version, without the group, of each managedFields entry of `object`.
std::vector<std::string> get_entry_versions(const Value& object);

}  // namespace crdsmith::fieldpath
