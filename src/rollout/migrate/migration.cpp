#include "rollout/migrate/migration.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/migrate/last_applied.hpp"
#include "rollout/migrate/object_writer.hpp"
#include "rollout/preflight/failure_policy.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

using Content = ObjectSelection::Content;

struct MigrationStats {
  std::size_t object_count = 0;
  std::size_t written_count = 0;
  Findings findings;
};

class Migration {
 public:
  Migration(RolloutContext& context, const Plan& plan, const step::MigrateObjects& step,
            const MigrationRequest& request)
      : context_(context),
        step_(step),
        request_(request),
        crd_(request.crd),
        checker_(context, plan, crd_,
                 {CheckRequest::Purpose::Write, step.selection, request.previous_scan}),
        reader_(checker_.make_reader()),
        writer_(context, crd_) {}

  Result<> run() {
    if (step_.selection.content == Content::None)
      return write_objects_in_two_passes(kAllMigrated, kAllMigrated);

    const auto checkpoint =
        step_.selection.content == Content::All ? std::nullopt : read_checkpoint(crd_);
    const std::uint64_t settled_revision = checkpoint ? *checkpoint : TRY(get_current_revision());
    const schema::Crd marked = checkpoint ? crd_ : save_checkpoint(settled_revision);
    TRY(write_objects_in_two_passes(
        settled_revision, checkpoint && request_.trusts_checkpoint ? *checkpoint : kNoneMigrated));
    TRY(set_stored_versions(marked));
    if (has_checkpoint(marked)) TRY(write_checkpoint(context_.client, crd_, std::nullopt));
    return {};
  }

  const MigrationStats& get_stats() const { return stats_; }

 private:
  Result<std::uint64_t> get_current_revision() const {
    const std::uint64_t revision = TRY(reader_.get_current_revision());
    return revision != 0 ? revision : kNoneMigrated;
  }

  schema::Crd save_checkpoint(std::uint64_t revision) const {
    auto marked = write_checkpoint(context_.client, crd_, revision);
    if (marked) return *std::move(marked);
    context_.observer.on_note(
        crd_.get_name(), "an interrupted run would have to start over: " + marked.error().message);
    return crd_;
  }

  // The first pass assumes that objects written after `settled_revision` are migrated. This
  // assumption fails if an API server's propagation delay exceeds the wait duration, so the second
  // pass writes every object that the first pass skipped, except those that an earlier run wrote
  // after `trusted_revision`.
  Result<> write_objects_in_two_passes(std::uint64_t settled_revision,
                                       std::uint64_t trusted_revision) {
    TRY(reader_.for_each(client::ListDetail::Full, "migrating", [&](Snapshot snapshot) {
      return migrate_object(std::move(snapshot), settled_revision, trusted_revision, true);
    }));
    TRY(enforce_findings(stats_.findings, context_.options));

    const auto remaining =
        std::chrono::ceil<Duration>(request_.second_pass_start - context_.clock.now());
    if (remaining.count() > 0) {
      TRY(Wait(context_, crd_.get_name(), "any other API server to catch up", remaining)
              .sleep_until_deadline());
    }
    const std::uint64_t now =
        settled_revision == kAllMigrated ? kAllMigrated : TRY(get_current_revision());
    TRY(reader_.for_each(client::ListDetail::MetadataOnly, "verifying", [&](Snapshot snapshot) {
      if (is_done(get_revision(snapshot.object))) return Result<>();
      return migrate_object(std::move(snapshot), now, kNoneMigrated, false);
    }));
    return enforce_findings(stats_.findings, context_.options);
  }

  bool is_done(std::uint64_t revision) {
    const std::scoped_lock lock(mutex_);
    return revision != 0 && done_revisions_.contains(revision);
  }

  Result<> migrate_object(Snapshot listed, std::uint64_t stored_after,
                          std::uint64_t trusted_revision, bool is_first_pass) {
    bool is_written = false;
    std::uint64_t final_revision = 0;
    std::vector<Finding> findings;
    const auto attempt = [&](const Snapshot& snapshot) -> Result<ErrorResponse> {
      ObjectReview review{snapshot, k8s::format_object_name(snapshot.object)};
      if (ErrorResponse response = TRY(checker_.review_object(review, stored_after)))
        return response;
      Result<ObjectWriter::Outcome> outcome;
      if (!review.will_write) {
        outcome->final_revision = get_revision(snapshot.object);
      } else if (review.rewrite && !checker_.has_blocking_finding(review)) {
        outcome = writer_.write_object(*review.rewrite, review);
      }
      findings = review.findings.get_all();
      is_written = is_written || !outcome || outcome->is_written;
      final_revision = TRY(outcome).final_revision;
      return std::move(outcome->error_response);
    };
    const auto failure = reader_.retry_on_conflict(std::move(listed), attempt);
    if (failure) {
      if (const std::optional<Finding>& finding = *failure) findings = {*finding};
    }
    const std::scoped_lock lock(mutex_);
    if (is_written || final_revision > trusted_revision ||
        final_revision <= step_.selection.min_revision) {
      done_revisions_.insert(final_revision);
    }
    stats_.object_count += is_first_pass ? 1 : 0;
    stats_.written_count += is_written ? 1 : 0;
    stats_.findings.add(findings);
    TRY(failure);
    return {};
  }

  // The server does not verify storedVersions, so it is written only for the spec under which the
  // objects were written.
  Result<> set_stored_versions(const schema::Crd& last_seen) const {
    const auto is_same_spec = [&](const schema::Crd& current) {
      return current.get_metadata()["uid"] == crd_.get_metadata()["uid"] &&
             current.get_metadata()["generation"] == crd_.get_metadata()["generation"];
    };
    if (!is_same_spec(last_seen)) return make_concurrent_change_error();
    const auto send_patch = [&](const schema::Crd& current) {
      return context_.client.send_request(
          build_stored_versions_patch(current, step_.stored_versions));
    };
    TRY(update_crd_with_retry(context_.client, last_seen, send_patch, is_same_spec));
    return {};
  }

  RolloutContext& context_;
  const step::MigrateObjects& step_;
  const MigrationRequest& request_;
  const schema::Crd& crd_;
  const ObjectChecker checker_;
  const ObjectReader reader_;
  ObjectWriter writer_;
  std::mutex mutex_;
  std::unordered_set<std::uint64_t> done_revisions_;
  MigrationStats stats_;
};

}  // namespace

bool has_metadata_to_migrate(const ObjectCounts& counts, const Plan& plan, const schema::Crd& crd,
                             ObjectSelection::Entries entries) {
  if (entries != ObjectSelection::Entries::Stale) {
    return std::ranges::any_of(plan.versions_to_remove, [&](auto& version) {
      return counts.entries_by_version.contains(version);
    });
  }
  const LastAppliedConverter last_applied(crd, plan.final_crd, plan.converter);
  return counts.stale_entry_count > 0 ||
         std::ranges::any_of(counts.last_applied_versions, [&](auto& version) {
           return last_applied.should_convert_annotation(version);
         });
}

Result<> migrate_objects(RolloutContext& context, const Plan& plan,
                         const step::MigrateObjects& step, const MigrationRequest& request,
                         Report& report) {
  const ObjectSelection& selection = step.selection;
  if (!can_list_objects(request.crd)) {
    if (selection.content == Content::None) return {};
    return make_incomplete_error("the CRD is not established",
                                 "see its conditions with kubectl describe crd");
  }
  if (selection.content == Content::None &&
      selection.conversion == ObjectSelection::Conversion::ByServer &&
      plan.list_type_changes.is_null() &&
      !has_metadata_to_migrate(TRY(count_objects(context, request.crd)), plan, request.crd,
                               selection.entries)) {
    return {};
  }
  Migration migration(context, plan, step, request);
  Result<> result = migration.run();
  const MigrationStats& stats = migration.get_stats();
  report.object_count = std::max(report.object_count, stats.object_count);
  report.rewritten_count += stats.written_count;
  report.findings.merge(stats.findings);
  if (!result && result.error().kind == Error::Kind::Refused && !step.stored_versions.empty()) {
    result.error().message += ", so status.storedVersions stays as it is";
  }
  return result;
}

}  // namespace crdsmith::rollout
