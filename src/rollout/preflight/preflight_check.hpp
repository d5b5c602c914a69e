#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rollout/cluster/object_reader.hpp"
#include "rollout/migrate/object_transformer.hpp"

namespace crdsmith::rollout {

// The state of one object that all checks share.
struct ObjectReview {
  const Snapshot& snapshot;
  std::string name;
  bool is_migrated = true;  // Whether its content is already stored in the final form.
  bool will_write = false;
  std::optional<Rewrite> rewrite;  // std::nullopt if the write cannot be predicted.
  bool needs_dry_run = false;      // A check requires server-side validation.
  ObjectFindings findings;
};

// A check of each live object. All checks share one scan, and `enforce_findings` decides which
// findings abort the run. Implementations are thread-safe.
class PreflightCheck {
 public:
  virtual ~PreflightCheck() = default;

  // Returns the versions that each snapshot must have.
  virtual std::vector<std::string> get_required_versions() const { return {}; }

  // Adds findings to `review`. An error means that the check cannot run, and aborts the scan. After
  // a conflict, the checks are repeated with the latest object.
  virtual Result<ErrorResponse> check_object(ObjectReview& review) = 0;
};

}  // namespace crdsmith::rollout
