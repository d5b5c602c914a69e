#include "rollout/migrate/managed_fields_backup.hpp"

#include <algorithm>

#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"

namespace crdsmith::rollout {
namespace {

constexpr const char* kBackupField = "crdsmith/memo";

}  // namespace

fieldpath::ManagedFields save_field_sets(fieldpath::ManagedFields entries) {
  for (fieldpath::ManagedFieldsEntry& entry : entries)
    entry.fields.set_field(kBackupField, entry.fields);
  return entries;
}

fieldpath::ManagedFields restore_field_managers(fieldpath::ManagedFields entries) {
  fieldpath::FieldSet displaced;
  std::erase_if(entries, [&](const fieldpath::ManagedFieldsEntry& entry) {
    if (entry.manager == kMigrationManager) displaced.union_with_set(entry.fields);
    return entry.manager == kMigrationManager;
  });
  for (fieldpath::ManagedFieldsEntry& entry : entries) {
    // A field that another field manager has changed since is no longer in crdsmith's managedFields
    // entry, and keeps its new manager.
    fieldpath::FieldSet restored = entry.fields.get_field(kBackupField);
    fieldpath::FieldSet not_displaced = restored;
    not_displaced.subtract(displaced);
    restored.subtract(not_displaced);
    entry.fields.set_field(kBackupField, {});
    entry.fields.union_with_set(restored);
  }
  return entries;
}

bool has_pending_restore(const Value& entry) {
  static const std::string kElement = std::string("f:") + kBackupField;
  return entry["manager"].text() == kMigrationManager ||
         entry["fieldsV1"].find(kElement) != nullptr;
}

bool needs_field_manager_restore(const Value& object) {
  return std::ranges::any_of(k8s::get_managed_fields(object), has_pending_restore);
}

bool has_expected_managed_fields(const Value& reply, const fieldpath::ManagedFields& expected) {
  return std::ranges::all_of(expected, [&](const fieldpath::ManagedFieldsEntry& entry) {
    return entry.fields.empty() ||
           std::ranges::any_of(k8s::get_managed_fields(reply), [&](const Value& item) {
             return item["manager"].text() == entry.manager &&
                    item["operation"].text() == entry.operation &&
                    item["apiVersion"].text() == entry.api_version &&
                    item["subresource"].text() == entry.subresource;
           });
  });
}

}  // namespace crdsmith::rollout
