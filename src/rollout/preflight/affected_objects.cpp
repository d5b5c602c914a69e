#include "rollout/preflight/affected_objects.hpp"

#include <algorithm>

#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/last_applied.hpp"

namespace crdsmith::rollout {

AffectedObjectCounter::AffectedObjectCounter(schema::Crd live, std::span<compat::Finding> changes)
    : live_(std::move(live)), changes_(changes) {
  for (compat::Finding& change : changes_) {
    change.objects.clear();
    if (live_.is_served(get_version(change))) change.object_count = 0;
  }
}

std::string AffectedObjectCounter::get_version(const compat::Finding& change) const {
  return change.affects ? change.version : live_.get_working_version();
}

std::vector<std::string> AffectedObjectCounter::get_required_versions() const {
  std::vector<std::string> versions;
  for (const compat::Finding& change : changes_) versions.push_back(get_version(change));
  return versions;
}

Result<ErrorResponse> AffectedObjectCounter::check_object(ObjectReview& review) {
  const std::scoped_lock lock(mutex_);
  for (compat::Finding& change : changes_) {
    const Value* object = review.snapshot.find_version(get_version(change));
    if (object == nullptr) continue;
    change.count_affected_object(*object, review.name);
    // Keeps the list sorted, because several threads add objects in any order.
    if (!change.objects.empty()) {
      std::ranges::inplace_merge(change.objects, std::prev(change.objects.end()));
    }
  }
  return std::nullopt;
}

Result<> count_affected_objects(client::ApiClient& client, const schema::Crd& live,
                                std::span<compat::Finding> changes) {
  AffectedObjectCounter counter(live, changes);
  for (const std::string& version : std::set(std::from_range, counter.get_required_versions())) {
    if (!live.is_served(version)) continue;
    client::Pager pager(client, client::make_list_request(get_object_resource(live, version),
                                                          client::ListDetail::Full));
    while (!pager.is_done()) {
      for (Value& object : TRY(pager.read_next_page())) {
        const Snapshot snapshot{std::move(object)};
        ObjectReview review{snapshot, k8s::format_object_name(snapshot.object)};
        TRY(counter.check_object(review));
      }
    }
  }
  return {};
}

void restrict_removals_to_referencing_objects(std::span<compat::Finding> changes,
                                              const schema::Crd& live, const schema::Crd& next) {
  const std::vector<std::string> stored_versions = get_possibly_stored_versions(live);
  for (compat::Finding& change : changes) {
    if (change.affects || !live.is_served(change.version) || next.is_served(change.version) ||
        std::ranges::contains(stored_versions, change.version)) {
      continue;
    }
    change.affects = [version = change.version](const Value& object) {
      return std::ranges::contains(fieldpath::get_entry_versions(object), version) ||
             get_last_applied_version(object) == version;
    };
  }
}

}  // namespace crdsmith::rollout
