#include "rollout/preflight/admission_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "conversion/converter.hpp"
#include "encoding/json/json.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/served_versions.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/preflight/schema_loss.hpp"
#include "rollout/preflight/schema_loss_check.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

// The values in the crdsmith/kept annotation are compared as fields, because a conversion removes
// from the annotation the values that a user has since overwritten.
Value remove_kept_annotation(Value object) {
  Value& metadata = object.ensure("metadata");
  metadata.ensure("annotations").erase(conversion::kPreservedDataAnnotation);
  if (metadata["annotations"].members().empty()) metadata.erase("annotations");
  return object;
}

// An admission policy denial also has HTTP status 422, but its status causes have no `reason`.
bool is_schema_violation(const client::ApiResponse& reply) {
  const auto causes = reply.body["details"]["causes"].items();
  return reply.status_code == client::ApiResponse::kInvalid && !causes.empty() &&
         std::ranges::all_of(
             causes, [](auto& cause) { return cause["reason"].text().starts_with("FieldValue"); });
}

}  // namespace

AdmissionCheck::AdmissionCheck(RolloutContext& context, schema::Crd crd, Options options)
    : context_(context), crd_(std::move(crd)), options_(std::move(options)) {
  for (const std::string& version : options_.round_trip_versions) {
    round_trip_schemas_.emplace(version, crd_.build_schema(version));
  }
}

Result<ErrorResponse> AdmissionCheck::check_object(ObjectReview& review) {
  if (review.findings.has_kind(Finding::Kind::Failure)) return std::nullopt;
  const std::size_t finding_count = review.findings.get_all().size();
  ErrorResponse response;
  if (!review.is_migrated || options_.checks_unwritten_round_trips)
    response = TRY(check_round_trips(review));
  if (!response && review.will_write &&
      (options_.checks_all || review.needs_dry_run ||
       sampler_.select_next_object(k8s::get_namespace(review.snapshot.object)))) {
    response = TRY(check_update(review));
  }
  if (review.findings.get_all().size() > finding_count) has_found_problem_ = true;
  return response;
}

// The object in a dry-run response has been converted to the storage version and back.
Result<ErrorResponse> AdmissionCheck::check_round_trips(ObjectReview& review) const {
  const bool shows_storage = crd_.get_working_version() == crd_.get_storage_version();
  for (const auto& [version, schema] : round_trip_schemas_) {
    if (!crd_.is_served(version)) return make_unserved_version_error(crd_, version);
    const Value& object = *review.snapshot.find_version(version);
    if (shows_storage && find_changed_fields(object, review.snapshot.object).empty()) continue;
    client::ApiResponse reply = TRY(send_dry_run(object, to_json(object)));
    if (!reply.is_ok()) return record_rejection(std::move(reply), review);
    for (const Path& path : find_changed_fields(remove_kept_annotation(object), reply.body)) {
      if (is_implicit_default(object, path, schema)) continue;
      review.findings.add(
          {Finding::Kind::LostField, review.name, path,
           fmt::format("the conversion webhook does not carry it from {} to {} and back", version,
                       crd_.get_storage_version())},
          version);
    }
  }
  return std::nullopt;
}

Result<ErrorResponse> AdmissionCheck::check_update(ObjectReview& review) const {
  const Rewrite* rewrite =
      options_.body != Body::Unchanged && review.rewrite ? &*review.rewrite : nullptr;
  const Value& object = rewrite != nullptr ? rewrite->object : review.snapshot.object;
  const bool sends_entries = rewrite != nullptr && options_.body == Body::Rewrite;
  client::ApiResponse reply = TRY(send_dry_run(
      object, sends_entries ? rewrite->format_body(rewrite->entries) : to_json(object)));
  // The actual write is validated against a different schema than this dry run.
  if (rewrite == nullptr && is_schema_violation(reply)) return std::nullopt;
  if (!reply.is_ok()) return record_rejection(std::move(reply), review);
  if (options_.body == Body::Trial) return std::nullopt;
  if (sends_entries && !review.findings.has_kind(Finding::Kind::LostOwner) &&
      !has_expected_managed_fields(reply.body, rewrite->entries) &&
      !needs_field_manager_restore(reply.body)) {
    review.findings.add({Finding::Kind::LostOwner, review.name,
                         make_path({"metadata", "managedFields"}),
                         "the server drops entries when the object is written"});
  }
  // Admission for the old version also receives converted objects, and the paused CRD validates
  // nothing.
  for (const Path& path :
       is_paused(crd_) ? find_lost_fields(reply.body, object) : std::vector<Path>()) {
    if (path.starts_with(make_path({"metadata"})) || path == make_path({kShapeField})) continue;
    review.findings.add(
        {Finding::Kind::LostField, review.name, path, "admission sets it in the converted object"});
  }
  for (const Path& path : find_lost_fields(object, reply.body)) {
    review.findings.add({Finding::Kind::LostField, review.name, path,
                         "the server drops it or changes it when the object is written"});
  }
  return std::nullopt;
}

Result<client::ApiResponse> AdmissionCheck::send_dry_run(const Value& object,
                                                         std::string body) const {
  return send_versioned_request(
      context_, crd_, k8s::get_version(object),
      make_dry_run_request(build_update_request(crd_, object, std::move(body))));
}

// Returns a conflict, or the 404 of a deleted object, to the caller.
ErrorResponse AdmissionCheck::record_rejection(client::ApiResponse reply,
                                               ObjectReview& review) const {
  std::optional<Finding> failure =
      to_failure_finding(reply, crd_.get_group(), review.snapshot.object);
  if (reply.status_code == client::ApiResponse::kConflict || !failure) return reply;
  review.findings.add(*std::move(failure));
  return std::nullopt;
}

}  // namespace crdsmith::rollout
