#pragma once

#include <map>
#include <string>
#include <vector>

#include "fieldpath/managed_fields.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// The lists and maps of a version that were atomic and are now granular, or whose keys change. The
// server does not update managedFields for these, so their items would lose their field managers.
//
// The record maps a version to the paths that change, and each path to the previous values of
// x-kubernetes-list-type, x-kubernetes-list-map-keys and x-kubernetes-map-type.
class ListTypeChanges {
 public:
  // Returns `record`, which may be null, plus the changes from `live` to `next`.
  static Value record_list_type_changes(Value record, const schema::Crd& live,
                                        const schema::Crd& next);

  ListTypeChanges() = default;
  // `next` contains the new schemas.
  ListTypeChanges(const Value& record, const schema::Crd& next);

  bool is_empty() const { return schemas_.empty(); }
  std::vector<std::string> get_versions() const;

  // Rewrites the field set of the managedFields `entry` for the new schema of its version. `object`
  // is in that version. Returns whether the set changed; a second call changes nothing.
  bool update_entry(fieldpath::ManagedFieldsEntry& entry, const Value& object) const;

 private:
  struct SchemaPair {
    schema::Schema previous;
    schema::Schema next;
  };

  std::map<std::string, SchemaPair> schemas_;
};

}  // namespace crdsmith::rollout
