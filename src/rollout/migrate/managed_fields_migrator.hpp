#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rollout/migrate/last_applied.hpp"
#include "rollout/migrate/object_transformer.hpp"
#include "rollout/plan/plan.hpp"
#include "rollout/upgrade/list_type_changes.hpp"

namespace crdsmith::rollout {

// Delegates the conversion of an object's content to the API server, and migrates its managedFields
// entries to the working version.
class ManagedFieldsMigrator : public ObjectTransformer {
 public:
  // Objects are read under `current` and written under `target`. If those differ, the result is a
  // prediction.
  ManagedFieldsMigrator(const Plan& plan, schema::Crd current, schema::Crd target,
                        const ObjectSelection& selection);

  std::vector<std::string> get_required_versions() const override;
  bool is_migrated(const Value& object, std::uint64_t stored_after) const override;
  Result<std::optional<Rewrite>> transform_object(const Snapshot& snapshot,
                                                  ObjectFindings& findings) const override;

 private:
  Result<std::optional<Value>> predict_object(const Snapshot& snapshot) const;
  // Migrates the apiVersion of the managedFields `entry`. Returns false if it is unchanged.
  bool migrate_managed_fields_entry(fieldpath::ManagedFieldsEntry& entry, const Snapshot& snapshot,
                                    const Value& object, ObjectFindings& findings) const;
  std::optional<conversion::TranslatedFieldSet> translate_entry(
      const fieldpath::ManagedFieldsEntry& entry, const Snapshot& snapshot,
      const Value& object) const;

  const schema::Crd current_;
  const schema::Crd target_;
  const bool is_prediction_;
  const ObjectSelection selection_;
  const std::string version_;
  const std::vector<std::string> versions_to_remove_;
  const std::optional<conversion::Converter> converter_;
  const ListTypeChanges list_type_changes_;
  const LastAppliedConverter last_applied_;
  std::map<std::string, schema::Schema> schemas_;
};

}  // namespace crdsmith::rollout
