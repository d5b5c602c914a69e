#include "rollout/plan/plan.hpp"

#include <algorithm>

namespace crdsmith::rollout {

void Plan::add_reference_step(Phase phase) {
  add_steps(phase,
            step::MoveOwnerReferences{make_reference_move(
                final_crd, final_crd.get_working_version(), final_crd.get_served_versions())});
}

ObjectSelection Plan::get_selection() const {
  const auto* migration = find_step<step::MigrateObjects>();
  return migration != nullptr ? migration->selection : ObjectSelection();
}

bool Plan::unserves_or_removes_version() const {
  return !versions_to_remove.empty() ||
         (live && !std::ranges::all_of(live->get_served_versions(), [&](auto& version) {
            return final_crd.is_served(version);
          }));
}

bool Plan::changes_storage_version_with_webhook() const {
  return live && staged_crd.has_conversion_webhook() &&
         live->get_storage_version() != staged_crd.get_storage_version();
}

}  // namespace crdsmith::rollout
