#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "rollout/context.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// A summary of the metadata of a CRD's objects.
struct ObjectCounts {
  std::size_t object_count = 0;
  std::map<std::string, std::size_t> entries_by_version;  // managedFields entry counts.
  std::size_t stale_entry_count = 0;
  std::set<std::string> last_applied_versions;
};

Result<ObjectCounts> count_objects(RolloutContext& context, const schema::Crd& crd);

// Counts the managedFields entries of `object` whose version is not in `current_versions`, or that
// remain from an interrupted migration.
std::size_t count_stale_entries(const Value& object,
                                const std::vector<std::string>& current_versions);

}  // namespace crdsmith::rollout
