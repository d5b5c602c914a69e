#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "rollout/plan/plan.hpp"
#include "rollout/preflight/admission_check.hpp"
#include "rollout/preflight/preserved_value_check.hpp"

namespace crdsmith::rollout {

// Values of `stored_after` for which no object, or every object, counts as migrated.
inline constexpr std::uint64_t kNoneMigrated = std::numeric_limits<std::uint64_t>::max();
inline constexpr std::uint64_t kAllMigrated = 0;

struct ScanResult {
  Findings findings;
  std::size_t object_count = 0;
  std::size_t write_count = 0;
  std::uint64_t revision = 0;  // The scan has covered every object up to this revision.
  bool has_admission_problem = false;
  bool has_owner_references = false;
};

struct CheckRequest {
  enum class Purpose : std::uint8_t {
    // Scans that run while the live CRD is installed, and check objects against the staged CRD.
    Preflight,
    BackUp,
    // Scans that run while the CRD that applies to the object writes is installed.
    Verify,
    VerifyPreservedValues,
    Write,
  };

  Purpose purpose;
  ObjectSelection selection;
  const ScanResult* previous_scan = nullptr;  // An earlier scan of the same CRD and selection.
  PreservedValueSet* preserved_values = nullptr;
  std::span<compat::Finding> breaking_changes;  // The changes whose affected objects are counted.
};

// Runs the per-object checks that a plan requires, and backs up the objects whose data loss is
// accepted. Thread-safe.
class ObjectChecker {
 public:
  // Objects are read while `current` is the live CRD.
  ObjectChecker(RolloutContext& context, const Plan& plan, schema::Crd current,
                CheckRequest request);

  // Returns false if the CRDs alone prove that no check can fail.
  bool has_checks() const { return !checks_.empty(); }
  // Returns the result of the checks if no object can be listed.
  const Result<>& get_result_without_objects() const { return result_without_objects_; }
  bool has_admission_problem() const {
    return admission_ != nullptr && admission_->has_found_problem();
  }
  bool dry_runs_all_objects() const { return dry_runs_all_; }
  ObjectReader make_reader() const;

  // Objects with a revision greater than `stored_after` are stored in the storage version.
  Result<ErrorResponse> review_object(ObjectReview& review, std::uint64_t stored_after) const;
  bool has_blocking_finding(const ObjectReview& review) const;

 private:
  struct Entry {
    std::unique_ptr<PreflightCheck> check;
    bool skips_scanned_objects = false;
  };

  void add_loss_checks();
  void add_write_checks();
  void add_admission_check();
  void predict_write(ObjectReview& review, std::uint64_t stored_after) const;
  bool has_selected_entries(const Value& object) const;
  Result<> back_up_object(const ObjectReview& review) const;

  RolloutContext& context_;
  const Plan& plan_;
  const CheckRequest request_;
  const schema::Crd current_;
  const schema::Crd target_;
  const bool has_pause_;
  const bool has_migration_;
  const bool changes_crd_;
  // managedFields entries at other versions are stale.
  const std::vector<std::string> current_versions_;
  std::unique_ptr<ObjectTransformer> transformer_;
  std::vector<Entry> checks_;
  const AdmissionCheck* admission_ = nullptr;
  bool dry_runs_all_ = false;
  Result<> result_without_objects_;
  Result<> result_with_objects_;
};

// Checks every object in one scan. If a sampled dry run is denied or mutates an object, scans again
// and dry-runs every object. The findings are not enforced.
Result<ScanResult> check_all_objects(RolloutContext& context, const Plan& plan,
                                     const schema::Crd& current, CheckRequest request);

}  // namespace crdsmith::rollout
