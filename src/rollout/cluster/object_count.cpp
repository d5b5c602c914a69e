#include "rollout/cluster/object_count.hpp"

#include <algorithm>
#include <mutex>

#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/object_reader.hpp"
#include "rollout/migrate/last_applied.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"

namespace crdsmith::rollout {

std::size_t count_stale_entries(const Value& object,
                                const std::vector<std::string>& current_versions) {
  return std::ranges::count_if(k8s::get_managed_fields(object), [&](auto& entry) {
    return !std::ranges::contains(current_versions, k8s::get_version(entry)) ||
           has_pending_restore(entry);
  });
}

Result<ObjectCounts> count_objects(RolloutContext& context, const schema::Crd& crd) {
  ObjectCounts counts;
  if (!can_list_objects(crd)) return counts;
  const std::vector<std::string> current_versions = crd.get_current_versions();
  std::mutex mutex;
  const auto count_object = [&](const Snapshot& snapshot) -> Result<> {
    std::string last_applied_version = get_last_applied_version(snapshot.object);
    const std::scoped_lock lock(mutex);
    ++counts.object_count;
    counts.stale_entry_count += count_stale_entries(snapshot.object, current_versions);
    for (const std::string& version : fieldpath::get_entry_versions(snapshot.object)) {
      ++counts.entries_by_version[version];
    }
    if (!last_applied_version.empty()) {
      counts.last_applied_versions.insert(std::move(last_applied_version));
    }
    return {};
  };
  TRY(ObjectReader(context, crd)
          .for_each(client::ListDetail::MetadataOnly, "counting", count_object));
  return counts;
}

}  // namespace crdsmith::rollout
