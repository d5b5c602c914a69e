#pragma once

#include <optional>

#include "rollout/migrate/migration.hpp"
#include "rollout/migrate/storage_version.hpp"
#include "rollout/plan/executor.hpp"

namespace crdsmith::rollout {

// Runs the steps of one plan, and passes the resulting state of each step to the next.
class StepRunner {
 public:
  StepRunner(RolloutContext& context, CrdRollout& rollout, DependentScanner& scanner);

  // `step` is an element of the plan's steps.
  Result<> run_step(const Step& step);

  // Records this CRD's results from a pass over the dependents. Returns an error if any dependent
  // could not be updated.
  Result<> record_dependents(const Result<DependentsByCrd>& moved);

  CrdRollout& get_rollout() const { return rollout_; }
  bool has_changed_cluster() const { return has_changed_cluster_; }
  void reset_cluster_changed_flag() { has_changed_cluster_ = false; }

 private:
  Result<> run_action(const step::ApplyCrd& step);
  Result<> run_action(const step::PatchVersions& step);
  Result<> run_action(const step::RestoreCrd& step);
  Result<> run_action(const step::WaitForStorageVersion& step);
  Result<> run_action(const step::BackUpObjects& step);
  Result<> run_action(const step::VerifyConversion& step);
  Result<> run_action(const step::VerifyObjects& step);
  Result<> run_action(const step::VerifyPreservedValues& step);
  Result<> run_action(const step::MigrateObjects& step);
  Result<> run_action(const step::MoveOwnerReferences& step);
  Result<> run_action(const step::WaitForGarbageCollector& step);
  Result<> run_action(const step::RemoveUpgradeState& step);
  Result<> run_action(const step::ApplyWebhookPolicy& step);
  Result<> run_action(const step::DeleteWebhookPolicy& step);

  Result<> update_crd(const std::function<Result<schema::Crd>()>& write);
  Result<ScanResult> check_objects(CheckRequest::Purpose purpose, const ObjectSelection& selection);

  RolloutContext& context_;
  CrdRollout& rollout_;
  const Plan& plan_;
  DependentScanner& scanner_;
  MigrationRequest state_;  // Contains the CRD that was last read or written.
  PreservedValueSet preserved_values_;
  std::optional<DrainWatch> drain_watch_;
  // The time of the last change to the served versions, or the run's start time if the run has not
  // changed them.
  TimePoint served_change_time_;
  bool is_followed_by_wait_ = false;
  bool has_changed_cluster_ = false;
};

}  // namespace crdsmith::rollout
