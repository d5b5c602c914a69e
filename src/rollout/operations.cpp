#include "rollout/operations.hpp"

#include <algorithm>
#include <set>

#include "base/thread_pool.hpp"

#include "k8s/object_meta.hpp"
#include "registry/crd_change.hpp"
#include "rollout/apply/deployment.hpp"
#include "rollout/apply/establishment.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/plan/description.hpp"
#include "rollout/plan/reversal.hpp"
#include "rollout/preflight/affected_objects.hpp"
#include "rollout/preflight/crd_checks.hpp"
#include "rollout/preflight/managing_tool.hpp"
#include "rollout/preflight/name_conflicts.hpp"
#include "rollout/preflight/preflight.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

constexpr std::size_t kPreflightConcurrency = 16;
constexpr int kMaxPlanAttemptCount = 5;

using PlanFunction = Result<Plan> (*)(const PlanInput&);

// Converts HTTP status 403 to a Refused error. Used for the initial read requests of a rollout.
class RefusingClient : public client::ApiClient {
 public:
  explicit RefusingClient(client::ApiClient& client) : client_(client) {}

  Result<client::ApiResponse> send_request(const client::Request& request) override {
    client::ApiResponse reply = TRY(client_.send_request(request));
    if (reply.status_code != client::ApiResponse::kForbidden) return reply;
    return classify_forbidden_error(reply.to_error().error());
  }
  Result<client::HttpTransfer> open_stream(const client::Request& request) override {
    return client_.open_stream(request);
  }
  std::size_t get_concurrency() const override { return client_.get_concurrency(); }

 private:
  client::ApiClient& client_;
};

PlanInput make_plan_input(RolloutContext& context, const schema::Crd& live, Report& report) {
  return {.live = live,
          .rules = context.rules != nullptr ? context.rules->find(live.get_name()) : nullptr,
          .count_objects = [&context, &report, live] -> Result<ObjectCounts> {
            ObjectCounts counts = TRY(count_objects(context, live));
            report.object_count = counts.object_count;
            return counts;
          }};
}

void record_errors(std::span<CrdRollout> rollouts, const std::map<std::string, Error>& errors) {
  for (CrdRollout& rollout : rollouts) {
    const auto error = errors.find(rollout.report.crd);
    if (error != errors.end()) rollout.report.record_error(std::unexpected(error->second));
  }
}

// Runs the rollout phases that follow the per-CRD checks. Returns whether the plans were executed.
Result<bool> finish_rollout(RolloutContext& context, std::span<CrdRollout> rollouts,
                            std::uint64_t start_revision, bool requires_dependents) {
  DependentScanner scanner(context, requires_dependents);
  TRY(check_dependents(context, rollouts, scanner));
  const bool has_error =
      std::ranges::any_of(rollouts, [](auto& rollout) { return rollout.report.error.has_value(); });
  const bool is_dry_run = context.options.dry_run;
  std::vector<Report> plans;
  for (CrdRollout& rollout : rollouts) {
    Report& report = rollout.report;
    report.action = rollout.plan.action;
    report.is_skipped = has_error && report.action != Action::None;
    if (report.error || report.action == Action::None) continue;
    report.rewritten_count = rollout.scan.write_count;
    report.steps = describe_steps(rollout.plan, report);
    plans.push_back(report);
    if (!is_dry_run || has_error) report.rewritten_count = report.dependent_count = 0;
  }
  if (is_dry_run || !has_error) context.observer.on_plan(plans);
  if (is_dry_run || has_error) return false;
  execute_plans(context, rollouts, scanner, start_revision);
  return true;
}

std::vector<Report> take_reports(std::span<CrdRollout> rollouts) {
  std::vector<Report> reports;
  for (CrdRollout& rollout : rollouts) reports.push_back(std::move(rollout.report));
  return reports;
}

class Installation {
 public:
  Installation(RolloutContext& context, const std::vector<DesiredCrd>& desired,
               const InstallOptions& options, PlanFunction plan_update)
      : context_(context),
        desired_(desired),
        options_(options),
        plan_update_(plan_update),
        rollouts_(desired.size()) {}

  Result<std::vector<Report>> run() && {
    if (!options_.webhook_deployment.empty()) {
      TRY(context_.options.dry_run ? check_deployment_access(context_, options_.webhook_deployment)
                                   : wait_for_deployment(context_, options_.webhook_deployment));
    }
    const CrdListing present = TRY(list_crds(crd_reader_));
    for_each_index(desired_.size(), kPreflightConcurrency, [&](std::size_t i) {
      const bool exists = std::ranges::contains(present.names, desired_[i].crd.get_name());
      rollouts_[i].report.record_error(plan_crd_with_retry(desired_[i], exists, rollouts_[i]));
    });
    TRY(check_names(present.names));
    if (TRY(finish_rollout(context_, rollouts_, present.revision, true))) {
      std::vector<const schema::Crd*> written;
      for (const CrdRollout& rollout : rollouts_) {
        if (rollout.written && !rollout.report.error) written.push_back(&*rollout.written);
      }
      record_errors(rollouts_, wait_for_established_crds(context_, written));
    }
    return take_reports(rollouts_);
  }

 private:
  // Another replica may create or change the CRD between this run's read and its dry runs.
  Result<> plan_crd_with_retry(const DesiredCrd& desired, bool exists, CrdRollout& rollout) {
    for (int attempt = 1;; ++attempt, exists = true) {
      rollout = {.report = {.crd = desired.crd.get_name()}};
      std::string resource_version;
      const Result<> result = plan_crd(desired, exists, rollout, resource_version);
      if (result || attempt == kMaxPlanAttemptCount ||
          result.error().kind != Error::Kind::Incomplete)
        return result;
      const auto current = get_crd(context_.client, desired.crd.get_name());
      if (!current || k8s::get_resource_version(current->get_document()) == resource_version)
        return result;
    }
  }

  // Sets `resource_version` to that of the live CRD.
  Result<> plan_crd(const DesiredCrd& desired, bool exists, CrdRollout& rollout,
                    std::string& resource_version) {
    TRY(check_crd_size(desired, context_.options.max_request_bytes));
    if (exists) {
      const schema::Crd live = TRY(get_crd(crd_reader_, desired.crd.get_name()));
      resource_version = k8s::get_resource_version(live.get_document());
      TRY(plan_existing_crd(desired, live, rollout));
    } else if (options_.reverses_paused_upgrade) {
      return {};
    } else {
      rollout.plan =
          plan_create(desired, TRY(dry_run_crd(context_.client, desired, nullptr)).outcome);
    }
    TRY(check_plan(context_, rollout, options_.installs_webhook_policy));
    if (context_.options.dry_run && !options_.webhook_deployment.empty()) {
      rollout.report.unverified.push_back("that the Deployment " + options_.webhook_deployment +
                                          " rolls out");
    }
    return {};
  }

  Result<> plan_existing_crd(const DesiredCrd& desired, const schema::Crd& live,
                             CrdRollout& rollout) {
    TRY(reject_terminating_crd(live));
    if (!options_.take_ownership) TRY(check_managing_tool(live, desired, options_.managed_by));
    Report& report = rollout.report;
    PlanInput input = make_plan_input(context_, live, report);
    input.desired = desired;
    input.dry_run = TRY(dry_run_crd(context_.client, desired, &live));
    if (has_running_builtin_migration(live) &&
        (input.dry_run.has_changes || plan_update_ != &plan_apply)) {
      return plan_existing_crd(desired, TRY(wait_for_builtin_migration(context_, live)), rollout);
    }
    if (input.dry_run.has_changes && !live.has_version(kPauseVersion) &&
        !options_.reverses_paused_upgrade) {
      registry::CrdChange change(live, input.dry_run.outcome);
      // The planner reports an error in the conversion steps if the plan needs them.
      std::ignore = change.load_conversion_steps(input.rules);
      report.breaking_changes = change.find_breaking_changes(context_.options.kubernetes_version);
      restrict_removals_to_referencing_objects(report.breaking_changes, live,
                                               input.dry_run.outcome);
      TRY(check_breaking_changes(report.breaking_changes, options_.fail_on));
    }
    rollout.plan = TRY(plan_update_(input));
    return {};
  }

  Result<> check_names(const std::vector<std::string>& present) {
    std::vector<const schema::Crd*> crds;
    std::set<std::string> own_names;
    std::set<std::string> groups;
    for (std::size_t i = 0; i < desired_.size(); ++i) {
      const schema::Crd& crd = desired_[i].crd;
      const Plan& plan = rollouts_[i].plan;
      const bool has_accepted_names = plan.live && is_established(*plan.live);
      // CRDs whose names are already accepted come first, so that a name conflict is reported for
      // the new CRD.
      crds.insert(has_accepted_names ? crds.begin() : crds.end(), &crd);
      own_names.insert(crd.get_name());
      if (plan.action != Action::None || !has_accepted_names) groups.insert(crd.get_group());
    }
    std::vector<std::string> other_names = present;
    std::erase_if(other_names, [&](const std::string& name) {
      return own_names.contains(name) || !groups.contains(name.substr(name.find('.') + 1));
    });
    const auto others = TRY(get_crds(crd_reader_, other_names));
    record_errors(rollouts_, find_name_conflicts(crds, others));
    return {};
  }

  RolloutContext& context_;
  const std::vector<DesiredCrd>& desired_;
  const InstallOptions& options_;
  const PlanFunction plan_update_;
  std::vector<CrdRollout> rollouts_;
  RefusingClient crd_reader_{context_.client};
};

Result<> plan_crd_migration(RolloutContext& context, CrdRollout& rollout,
                            bool rewrites_all_objects) {
  RefusingClient crd_reader(context.client);
  schema::Crd live = TRY(get_crd(crd_reader, rollout.report.crd));
  live = TRY(wait_for_builtin_migration(context, live));
  TRY(reject_terminating_crd(live));
  rollout.plan =
      TRY(plan_migration(make_plan_input(context, live, rollout.report), rewrites_all_objects));
  return check_plan(context, rollout, false);
}

}  // namespace

Result<std::vector<Report>> apply_crds(RolloutContext& context,
                                       const std::vector<DesiredCrd>& desired,
                                       const InstallOptions& options) {
  return Installation(context, desired, options, plan_apply).run();
}

Result<std::vector<Report>> upgrade_crds(RolloutContext& context,
                                         const std::vector<DesiredCrd>& desired,
                                         const InstallOptions& options) {
  return Installation(context, desired, options,
                      options.reverses_paused_upgrade ? plan_reversal : plan_upgrade)
      .run();
}

Result<std::vector<Report>> migrate_crds(RolloutContext& context, const CrdSelector& selector,
                                         bool rewrites_all_objects, Shard shard) {
  RefusingClient crd_reader(context.client);
  CrdListing listing = TRY(list_crds(crd_reader, selector));
  if (context.rules != nullptr) TRY(context.rules->reject_unused_rules(listing.names));
  std::erase_if(listing.names, [&](const std::string& name) { return !shard.contains(name); });
  std::vector<CrdRollout> rollouts(listing.names.size());
  for_each_index(rollouts.size(), kPreflightConcurrency, [&](std::size_t i) {
    rollouts[i].report.crd = listing.names[i];
    rollouts[i].report.record_error(plan_crd_migration(context, rollouts[i], rewrites_all_objects));
  });
  TRY(finish_rollout(context, rollouts, listing.revision, false));
  return take_reports(rollouts);
}

}  // namespace crdsmith::rollout
