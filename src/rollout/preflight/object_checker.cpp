#include "rollout/preflight/object_checker.hpp"

#include <algorithm>
#include <mutex>

#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/object_count.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/migrate/client_side_converter.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/migrate/managed_fields_migrator.hpp"
#include "rollout/preflight/affected_objects.hpp"
#include "rollout/preflight/failure_policy.hpp"
#include "rollout/preflight/permission_check.hpp"
#include "rollout/preflight/schema_loss_check.hpp"
#include "rollout/preflight/size_check.hpp"
#include "rollout/preflight/validity_check.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

using Purpose = CheckRequest::Purpose;
using Content = ObjectSelection::Content;

bool is_before_staging(Purpose purpose) {
  return purpose == Purpose::Preflight || purpose == Purpose::BackUp;
}

schema::Crd copy_with_stored_version(const schema::Crd& crd, const std::string& version) {
  Value document = crd.get_document();
  document.ensure("status") = Value::map({{"storedVersions", Value::list({version})}});
  return schema::Crd(std::move(document));
}

}  // namespace

ObjectChecker::ObjectChecker(RolloutContext& context, const Plan& plan, schema::Crd current,
                             CheckRequest request)
    : context_(context),
      plan_(plan),
      request_(request),
      current_(std::move(current)),
      target_(is_before_staging(request.purpose) ? plan.staged_crd : current_),
      has_pause_(request.selection.conversion != ObjectSelection::Conversion::ByServer),
      has_migration_(plan.find_step<step::MigrateObjects>() != nullptr),
      changes_crd_(current_.get_spec() != target_.get_spec()),
      current_versions_(has_pause_ ? std::vector<std::string>{plan.final_crd.get_storage_version()}
                                   : target_.get_current_versions()) {
  add_loss_checks();
  if (request.purpose == Purpose::VerifyPreservedValues || target_.get_working_version().empty())
    return;
  add_write_checks();
  add_admission_check();
  if (has_checks() && !request.breaking_changes.empty()) {
    checks_.emplace_back(
        std::make_unique<AffectedObjectCounter>(current_, request.breaking_changes));
  }
}

void ObjectChecker::add_loss_checks() {
  if (has_pause_) {
    if (is_paused(current_)) return;
    for (const std::string& version : get_possibly_stored_versions(plan_.live.value_or(current_))) {
      if (!current_.is_served(version))
        result_with_objects_ = make_unserved_version_error(current_, version);
    }
    result_without_objects_ = result_with_objects_;
    return;
  }
  const auto add_schema_check = [&](const schema::Crd& live, const schema::Crd& next,
                                    SchemaLossCheck::Objects objects) {
    auto check = std::make_unique<SchemaLossCheck>(live, next, objects);
    if (result_without_objects_) result_without_objects_ = check->check_object_readability();
    if (check->is_loss_possible()) checks_.emplace_back(std::move(check));
  };
  const bool moves_content = request_.selection.content != Content::None;
  if (has_migration_ && request_.purpose != Purpose::VerifyPreservedValues) {
    add_schema_check(current_, target_, SchemaLossCheck::Objects::Written);
  }
  if (is_before_staging(request_.purpose) && current_.get_spec() != plan_.final_crd.get_spec()) {
    add_schema_check(current_, moves_content ? target_ : plan_.final_crd,
                     SchemaLossCheck::Objects::All);
    if (moves_content && target_.has_conversion_webhook() &&
        !plan_.final_crd.has_conversion_webhook()) {
      add_schema_check(copy_with_stored_version(current_, target_.get_storage_version()),
                       plan_.final_crd, SchemaLossCheck::Objects::All);
    }
  }
  if (request_.purpose != Purpose::Write && !plan_.versions_to_remove.empty() &&
      (moves_content ? target_ : current_).has_conversion_webhook()) {
    checks_.emplace_back(std::make_unique<PreservedValueLossCheck>(
        current_, plan_.versions_to_remove, plan_.final_crd.get_storage_version(), plan_.converter,
        request_.preserved_values));
  }
}

void ObjectChecker::add_write_checks() {
  const schema::Crd& crd = has_pause_ ? plan_.final_crd : target_;
  const std::string version = has_pause_ ? crd.get_storage_version() : crd.get_working_version();
  // A rollback to the old version must remain possible, whatever the objects contain.
  const bool validates = plan_.action != Action::Reverse;
  const bool reports_invalid =
      validates && plan_.unserves_or_removes_version() && plan_.final_crd.has_version(version);
  const bool adds_default = std::ranges::contains(
      request_.breaking_changes, compat::FindingClass::Changes, &compat::Finding::kind);
  if (request_.purpose == Purpose::Preflight &&
      (has_migration_ || plan_.changes_storage_version_with_webhook())) {
    checks_.emplace_back(std::make_unique<PermissionCheck>(
        context_.access_reviewer, current_, plan_.changes_storage_version_with_webhook()));
  }
  if (!has_migration_ && !reports_invalid && !adds_default && request_.purpose != Purpose::BackUp)
    return;

  if (has_pause_ && plan_.converter) {
    transformer_ = std::make_unique<ClientSideConverter>(plan_, *plan_.converter, current_,
                                                         request_.selection.conversion,
                                                         context_.options.kubernetes_version);
  } else {
    transformer_ =
        std::make_unique<ManagedFieldsMigrator>(plan_, current_, target_, request_.selection);
  }
  checks_.emplace_back(std::make_unique<SizeCheck>(
      crd.build_schema(version), context_.options.max_request_bytes, changes_crd_));
  if (validates && (has_migration_ || reports_invalid)) {
    checks_.emplace_back(
        std::make_unique<ValidityCheck>(
            crd, version,
            ValidityCheck::Options{.reports_invalid = reports_invalid,
                                   .can_dry_run = !has_pause_ && !changes_crd_,
                                   .kubernetes_version = context_.options.kubernetes_version}),
        true);
  }
}

void ObjectChecker::add_admission_check() {
  const bool is_staged = !changes_crd_;
  const bool checks_unwritten =
      is_staged && !has_migration_ && plan_.changes_storage_version_with_webhook();
  if (request_.purpose == Purpose::BackUp || (!has_migration_ && !checks_unwritten)) return;
  const bool had_problem =
      request_.previous_scan != nullptr && request_.previous_scan->has_admission_problem;
  dry_runs_all_ =
      context_.options.dry_run || had_problem || current_.has_conversion_webhook() ||
      context_.cluster_info.has_matching_admission(current_.get_group(), current_.get_plural());
  if (request_.purpose == Purpose::Write && !dry_runs_all_) return;

  using Body = AdmissionCheck::Body;
  AdmissionCheck::Options options{.body = is_staged ? Body::Rewrite : Body::Unchanged,
                                  .checks_all = dry_runs_all_,
                                  .checks_unwritten_round_trips = checks_unwritten};
  if (is_staged && has_pause_ && !is_paused(current_)) options.body = Body::Trial;
  // The storage version may have changed before this run, in which case the live CRD has the same
  // data loss.
  if (current_.has_conversion_webhook() && !has_pause_ &&
      current_.get_storage_version() == target_.get_storage_version()) {
    const std::vector<std::string> stored_versions = get_possibly_stored_versions(current_);
    for (const std::string& version : current_.get_version_names()) {
      const bool is_stored = std::ranges::contains(stored_versions, version);
      const bool is_source =
          current_.is_served(version)
              ? is_stored || std::ranges::contains(plan_.versions_to_remove, version)
              : is_stored && is_staged;
      if (is_source && version != current_.get_storage_version())
        options.round_trip_versions.push_back(version);
    }
  }
  auto check = std::make_unique<AdmissionCheck>(context_, current_, std::move(options));
  admission_ = check.get();
  // Data loss that admission causes is detected only in a dry run, and its object needs a backup.
  checks_.emplace_back(std::move(check), !had_problem);
}

ObjectReader ObjectChecker::make_reader() const {
  std::set<std::string> versions;
  if (transformer_) versions.insert_range(transformer_->get_required_versions());
  for (const Entry& entry : checks_) versions.insert_range(entry.check->get_required_versions());
  std::erase_if(versions, [&](const std::string& version) { return !current_.is_served(version); });
  return {context_, current_, std::vector<std::string>(std::from_range, versions)};
}

bool ObjectChecker::has_selected_entries(const Value& object) const {
  using Entries = ObjectSelection::Entries;
  if (request_.selection.entries == Entries::Stale)
    return count_stale_entries(object, current_versions_) > 0;
  const std::vector<std::string> versions = fieldpath::get_entry_versions(object);
  return needs_field_manager_restore(object) ||
         (request_.selection.entries == Entries::AtRemovedVersions &&
          std::ranges::find_first_of(versions, plan_.versions_to_remove) != versions.end());
}

void ObjectChecker::predict_write(ObjectReview& review, std::uint64_t stored_after) const {
  const Value& object = review.snapshot.object;
  ObjectFindings findings;
  auto rewrite = transformer_->transform_object(review.snapshot, findings);
  if (rewrite) review.rewrite = std::move(*rewrite);
  if (!has_migration_) return;
  const std::optional<Rewrite>& predicted = review.rewrite;
  review.is_migrated = transformer_->is_migrated(object, stored_after);
  review.will_write = !review.is_migrated || (predicted && predicted->is_required) ||
                      ((!predicted || predicted->moves_entries) && has_selected_entries(object));
  if (!rewrite && review.will_write) {
    review.findings.add({Finding::Kind::Failure, review.name, {}, rewrite.error().message});
  }
  review.findings.add_all_findings(findings, review.will_write);
}

Result<ErrorResponse> ObjectChecker::review_object(ObjectReview& review,
                                                   std::uint64_t stored_after) const {
  TRY(result_with_objects_);
  if (transformer_) predict_write(review, stored_after);
  const std::uint64_t revision = get_revision(review.snapshot.object);
  const bool is_write = request_.purpose == Purpose::Write;
  const bool was_scanned = is_write && request_.previous_scan != nullptr && revision != 0 &&
                           revision <= request_.previous_scan->revision;
  if (is_write && !review.will_write) return std::nullopt;
  for (const Entry& entry : checks_) {
    if (was_scanned && entry.skips_scanned_objects) continue;
    if (ErrorResponse response = TRY(entry.check->check_object(review))) return response;
  }
  const bool is_trial = has_pause_ && !is_paused(current_);
  if (request_.purpose != Purpose::Preflight && !is_trial && !has_blocking_finding(review))
    TRY(back_up_object(review));
  return std::nullopt;
}

bool ObjectChecker::has_blocking_finding(const ObjectReview& review) const {
  return std::ranges::any_of(review.findings.get_all(), [&](const Finding& finding) {
    return is_blocking(finding.kind, finding.path, context_.options);
  });
}

Result<> ObjectChecker::back_up_object(const ObjectReview& review) const {
  if (review.rewrite && review.rewrite->original)
    return context_.backup.save(*review.rewrite->original);
  for (const std::string& version : review.findings.get_backup_versions()) {
    const Value* object = review.snapshot.find_version(version);
    TRY(context_.backup.save(object != nullptr ? *object : review.snapshot.object));
  }
  return {};
}

Result<ScanResult> check_all_objects(RolloutContext& context, const Plan& plan,
                                     const schema::Crd& current, CheckRequest request) {
  const ObjectChecker checker(context, plan, current, request);
  if (!can_list_objects(current)) {
    if (is_established(current)) TRY(checker.get_result_without_objects());
    return ScanResult();
  }
  if (!checker.has_checks()) {
    // These counts are only informational, and the user who installs the CRD may lack permission to
    // read objects.
    if (!count_affected_objects(context.client, current, request.breaking_changes)) {
      for (compat::Finding& change : request.breaking_changes) change.object_count.reset();
    }
    return ScanResult();
  }
  // A change of the spec invalidates the checkpoint.
  const bool has_valid_checkpoint =
      request.selection.content == Content::Unmigrated &&
      (!is_before_staging(request.purpose) || plan.staged_crd.get_spec() == current.get_spec());
  const std::uint64_t stored_after =
      has_valid_checkpoint ? read_checkpoint(current).value_or(kNoneMigrated) : kNoneMigrated;
  const ObjectReader reader = checker.make_reader();
  ScanResult result;
  std::mutex mutex;
  const auto check_snapshot = [&](const Snapshot& snapshot) -> Result<ErrorResponse> {
    ObjectReview review{snapshot, k8s::format_object_name(snapshot.object)};
    if (ErrorResponse response = TRY(checker.review_object(review, stored_after))) return response;
    const std::scoped_lock lock(mutex);
    result.write_count += review.will_write ? 1 : 0;
    result.findings.add(review.findings.get_all());
    return std::nullopt;
  };
  result.revision =
      TRY(reader.for_each(client::ListDetail::Full, "checking", [&](Snapshot listed) -> Result<> {
        const bool is_owned = !k8s::get_owner_references(listed.object).empty();
        const std::optional<Finding> failure =
            TRY(reader.retry_on_conflict(std::move(listed), check_snapshot));
        const std::scoped_lock lock(mutex);
        ++result.object_count;
        result.has_owner_references |= is_owned;
        if (failure) result.findings.add({&*failure, 1});
        return {};
      }));
  result.has_admission_problem = checker.has_admission_problem();
  if (!result.has_admission_problem || checker.dry_runs_all_objects()) return result;
  request.previous_scan = &result;
  ScanResult complete = TRY(check_all_objects(context, plan, current, request));
  complete.findings.merge(result.findings);
  return complete;
}

}  // namespace crdsmith::rollout
