#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "schema/crd.hpp"

namespace crdsmith::rollout {

// One revision of an object, read through several versions. Each may contain fields that the others
// prune.
struct Snapshot {
  Value object;                         // The object read through the working version.
  std::map<std::string, Value> others;  // The object in the other versions, keyed by version.

  // Returns null if the object was not read through `version`.
  const Value* find_version(std::string_view version) const;

  // Returns the representations of the object in those `stored_versions` that may be its storage
  // version, or `object` if there are none. Without a conversion webhook, a version that prunes a
  // field of the object cannot be its storage version.
  std::vector<const Value*> find_stored_representations(
      const std::vector<std::string>& stored_versions) const;
};

}  // namespace crdsmith::rollout
