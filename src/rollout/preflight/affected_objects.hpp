#pragma once

#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "compat/finding.hpp"
#include "rollout/preflight/preflight_check.hpp"

namespace crdsmith::rollout {

// Counts the objects that each breaking change affects, and records their names. A change to a
// version that is not served is not counted.
class AffectedObjectCounter : public PreflightCheck {
 public:
  AffectedObjectCounter(schema::Crd live, std::span<compat::Finding> changes);

  std::vector<std::string> get_required_versions() const override;
  Result<ErrorResponse> check_object(ObjectReview& review) override;

 private:
  std::string get_version(const compat::Finding& change) const;

  const schema::Crd live_;
  std::span<compat::Finding> changes_;
  std::mutex mutex_;
};

// Runs an AffectedObjectCounter for `changes` in a separate scan.
Result<> count_affected_objects(client::ApiClient& client, const schema::Crd& live,
                                std::span<compat::Finding> changes);

// Restricts each version removal in `changes` to the objects that may be stored in that version, or
// whose managedFields or last applied manifest reference that version.
void restrict_removals_to_referencing_objects(std::span<compat::Finding> changes,
                                              const schema::Crd& live, const schema::Crd& next);

}  // namespace crdsmith::rollout
