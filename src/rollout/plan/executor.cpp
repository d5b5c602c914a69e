#include "rollout/plan/executor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <deque>

#include "base/option_name.hpp"
#include "base/thread_pool.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/plan/reversal.hpp"
#include "rollout/plan/step_runner.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

// The maximum number of concurrent migrations. Concurrency overlaps their waits; the limit bounds
// the memory used by their list pages.
constexpr std::size_t kMigrationConcurrency = 8;
// The API server compiles and validates a CRD on one CPU core, so additional concurrent writes
// would only be queued.
constexpr std::size_t kCrdWriteConcurrency = 16;

class Executor {
 public:
  Executor(RolloutContext& context, std::span<CrdRollout> rollouts, DependentScanner& scanner,
           std::uint64_t start_revision)
      : context_(context), scanner_(scanner), start_revision_(start_revision) {
    for (CrdRollout& rollout : rollouts) runners_.emplace_back(context, rollout, scanner);
  }

  void execute_phases() {
    run_phase(Phase::Prepare);
    if (has_failed_) {
      for_each_index(runners_.size(), kMigrationConcurrency,
                     [&](std::size_t i) { cancel_plan(runners_[i]); });
    } else {
      run_phase(Phase::Migrate);
      move_references(Phase::MoveReferences, DependentScanner::Types::Known);
      run_phase(Phase::StopServing);
      move_references(Phase::MoveLateReferences, DependentScanner::Types::All);
      run_phase(Phase::Finish);
    }
    const bool has_changed_cluster =
        std::ranges::any_of(runners_, &StepRunner::has_changed_cluster);
    for (StepRunner& runner : runners_) {
      std::optional<Error>& error = runner.get_rollout().report.error;
      if (error && has_changed_cluster) error->kind = Error::Kind::Incomplete;
    }
  }

 private:
  void run_phase(Phase phase) {
    std::vector<StepRunner*> active;
    for (StepRunner& runner : runners_) {
      const CrdRollout& rollout = runner.get_rollout();
      if (!rollout.report.error && std::ranges::contains(rollout.plan.steps, phase, &Step::phase)) {
        active.push_back(&runner);
      }
    }
    for_each_index(active.size(),
                   phase == Phase::Finish ? kCrdWriteConcurrency : kMigrationConcurrency,
                   [&](std::size_t i) { run_steps(*active[i], phase); });
  }

  void run_steps(StepRunner& runner, Phase phase) {
    CrdRollout& rollout = runner.get_rollout();
    for (const Step& step : rollout.plan.steps) {
      if (step.phase != phase || (phase == Phase::Prepare && has_failed_)) continue;
      const Result<> result = runner.run_step(step);
      if (result) continue;
      rollout.report.record_error(result);
      has_failed_ = true;
      if (phase == Phase::Prepare) return;
      // The checks on the paused CRD are the last step before an object is converted.
      const bool was_paused = rollout.plan.live && is_paused(*rollout.plan.live);
      if (std::holds_alternative<step::VerifyObjects>(step.action) && !was_paused &&
          result.error().kind == Error::Kind::Refused) {
        undo_steps(runner);
      }
      report_pause(runner);
      return;
    }
  }

  void move_references(Phase phase, DependentScanner::Types types) {
    std::vector<ReferenceMove> moves;
    std::vector<StepRunner*> active;
    for (StepRunner& runner : runners_) {
      const CrdRollout& rollout = runner.get_rollout();
      const auto step = std::ranges::find(rollout.plan.steps, phase, &Step::phase);
      if (rollout.report.error || step == rollout.plan.steps.end()) continue;
      moves.push_back(std::get<step::MoveOwnerReferences>(step->action).move);
      active.push_back(&runner);
    }
    const Result<DependentsByCrd> moved = scanner_.update_dependents(moves, types);
    for (StepRunner* runner : active)
      runner->get_rollout().report.record_error(runner->record_dependents(moved));
  }

  void cancel_plan(StepRunner& runner) {
    if (runner.has_changed_cluster()) undo_steps(runner);
    CrdRollout& rollout = runner.get_rollout();
    rollout.report.is_skipped = rollout.report.action != Action::None;
    rollout.written.reset();
  }

  void undo_steps(StepRunner& runner) {
    CrdRollout& rollout = runner.get_rollout();
    const Result<> undone = run_undo_plan(rollout);
    if (undone) {
      runner.reset_cluster_changed_flag();
      context_.observer.on_note(rollout.report.crd, "its changes were undone");
      return;
    }
    const std::string message = "its changes could not be undone: " + undone.error().message;
    if (rollout.report.error) context_.observer.on_note(rollout.report.crd, message);
    rollout.report.record_error(make_incomplete_error(message, "run again to finish the upgrade"));
  }

  Result<> run_undo_plan(const CrdRollout& rollout) {
    TRY(context_.check_stop_request());
    const schema::Crd current = TRY(get_crd(context_.client, rollout.report.crd));
    if (!rollout.written ||
        current.get_metadata()["generation"] != rollout.written->get_metadata()["generation"]) {
      return make_concurrent_change_error();
    }
    CrdRollout undo{.report = {.crd = current.get_name()},
                    .plan = TRY(plan_undo(rollout.plan, current, start_revision_))};
    execute_plans(context_, {&undo, 1}, scanner_, start_revision_);
    if (undo.report.error) return std::unexpected(*undo.report.error);
    return {};
  }

  void report_pause(StepRunner& runner) const {
    const CrdRollout& rollout = runner.get_rollout();
    if (!rollout.written || !is_paused(*rollout.written)) return;
    // Another run may have finished the upgrade.
    if (const auto current = get_crd(context_.client, rollout.report.crd);
        current && !is_paused(*current))
      return;
    context_.observer.on_note(
        rollout.report.crd,
        fmt::format("it serves only {} until this upgrade is run again, as it is or with {}",
                    kPauseVersion, format_option("reverse")));
  }

  RolloutContext& context_;
  DependentScanner& scanner_;
  const std::uint64_t start_revision_;
  std::deque<StepRunner> runners_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

void execute_plans(RolloutContext& context, std::span<CrdRollout> rollouts,
                   DependentScanner& scanner, std::uint64_t start_revision) {
  Executor(context, rollouts, scanner, start_revision).execute_phases();
}

}  // namespace crdsmith::rollout
