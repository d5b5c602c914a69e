#pragma once

#include "fieldpath/managed_fields.hpp"

// A write that converts a value or applies a default makes crdsmith the field manager of that
// value. If the value is in an atomic list or map, crdsmith takes ownership of the entire list or
// map. A second write reverts both ownership changes. To allow recovery from a conflict or a crash
// between the two writes, the first write saves each managedFields entry's field set inside that
// entry, under a field name that no object has.
namespace crdsmith::rollout {

fieldpath::ManagedFields save_field_sets(fieldpath::ManagedFields entries);

// Reassigns the fields in crdsmith's managedFields entry to their original field managers, and
// removes that entry and the saved field sets.
fieldpath::ManagedFields restore_field_managers(fieldpath::ManagedFields entries);

// Returns whether the managedFields `entry` is crdsmith's or contains a saved field set.
bool has_pending_restore(const Value& entry);
// Returns whether `has_pending_restore` is true for any managedFields entry of `object`.
bool needs_field_manager_restore(const Value& object);

// Returns whether `reply` has the `expected` managedFields entries. The server returns 200 even if
// it has discarded them.
bool has_expected_managed_fields(const Value& reply, const fieldpath::ManagedFields& expected);

}  // namespace crdsmith::rollout
