#include "rollout/dependents/reference_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "client/transport/backoff.hpp"
#include "encoding/json/json.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/object_reader.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/migrate/object_transformer.hpp"
#include "rollout/preflight/schema_loss_check.hpp"
#include "rollout/preflight/size_check.hpp"

namespace crdsmith::rollout {
namespace {

using namespace std::chrono_literals;

constexpr const char* kMetadataOnly =
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
constexpr const char* kDroppedManagers = "the server drops its field managers when it is written";

const Value& get_owner_reference_list(const Value& dependent) {
  return dependent["metadata"]["ownerReferences"];
}

// The server assigns a changed ownerReference to the write's field manager. If one managedFields
// entry with operation Update owns all of them, a write under that entry's manager name thus
// changes no ownership, and needs no second write.
const fieldpath::ManagedFieldsEntry* find_single_update_entry(
    const fieldpath::ManagedFields& entries, const Value& dependent, const Value& references,
    const std::string& api_version) {
  const fieldpath::ManagedFieldsEntry* updater = nullptr;
  for (const auto& [before, after] :
       std::views::zip(get_owner_reference_list(dependent).items(), references.items())) {
    if (before == after) continue;
    const std::string element = "k:" + to_json(Value::map({{"uid", before["uid"]}}));
    bool is_owned = false;
    for (const fieldpath::ManagedFieldsEntry& entry : entries) {
      if (entry.fields.get_field("metadata")
              .get_field("ownerReferences")
              .get_child(element)
              .empty())
        continue;
      if (updater != nullptr && updater != &entry) return nullptr;
      updater = &entry;
      is_owned = true;
    }
    if (!is_owned) return nullptr;
  }
  const bool is_same_entry = updater != nullptr && updater->operation == "Update" &&
                             updater->subresource.empty() && updater->api_version == api_version;
  return is_same_entry ? updater : nullptr;
}

client::Request build_metadata_patch(const client::Resource& resource, const Value& dependent,
                                     const std::string& field_manager, const Value& metadata) {
  client::Request request = build_merge_patch(k8s::get_resource_version(dependent),
                                              resource.format_object_path(dependent), field_manager,
                                              Value::map({{"metadata", metadata}}));
  request.query["fieldValidation"] = "Ignore";
  request.accept = kMetadataOnly;
  return request;
}

}  // namespace

const ReferenceMove* find_reference_move(const Value& reference,
                                         std::span<const ReferenceMove> moves) {
  const auto move = std::ranges::find_if(moves, [&](const ReferenceMove& candidate) {
    return reference["kind"].text() == candidate.kind &&
           k8s::get_group(reference) == candidate.group;
  });
  return move != moves.end() ? &*move : nullptr;
}

Value move_references(const Value& dependent, std::span<const ReferenceMove> moves) {
  Value references = get_owner_reference_list(dependent);
  for (Value& reference : references.items()) {
    const ReferenceMove* move = find_reference_move(reference, moves);
    if (move != nullptr &&
        !std::ranges::contains(move->kept_versions, k8s::get_version(reference))) {
      reference.ensure("apiVersion") = move->group + "/" + move->target_version;
    }
  }
  return references;
}

ReferenceWriter::ReferenceWriter(RolloutContext& context, client::ServedType type)
    : context_(context), type_(std::move(type)) {
  // The group of a CRD contains a dot.
  if (!type_.group.contains('.')) return;
  auto crd = get_crd(context.client, type_.get_full_name());
  if (!crd || !can_list_objects(*crd)) return;
  type_.resource = get_object_resource(*crd, crd->get_working_version());
  loses_fields_on_write_ =
      has_unfinished_migration(*crd) &&
      SchemaLossCheck(*crd, *crd, SchemaLossCheck::Objects::Written).is_loss_possible();
  crd_ = *std::move(crd);
}

Result<> ReferenceWriter::check_access(const Value& dependent) const {
  return context_.access_reviewer.require_verbs({"get", "patch"},
                                                {.group = type_.group,
                                                 .resource = type_.resource.plural,
                                                 .name_space = k8s::get_namespace(dependent),
                                                 .name = k8s::get_name(dependent)});
}

Result<client::Request> ReferenceWriter::build_patch(const Value& dependent,
                                                     std::span<const ReferenceMove> moves) const {
  const fieldpath::ManagedFields entries =
      restore_field_managers(TRY(fieldpath::parse_managed_fields(dependent)));
  Value metadata = Value::map({{"ownerReferences", move_references(dependent, moves)}});
  // A write of a custom resource may also apply schema defaults.
  const fieldpath::ManagedFieldsEntry* updater =
      crd_ || needs_field_manager_restore(dependent)
          ? nullptr
          : find_single_update_entry(entries, dependent, metadata["ownerReferences"],
                                     type_.resource.api_version);
  if (updater == nullptr && !entries.empty()) {
    metadata.ensure("managedFields") = fieldpath::to_managed_fields(save_field_sets(entries));
  }
  return build_metadata_patch(type_.resource, dependent,
                              updater != nullptr ? updater->manager : kMigrationManager, metadata);
}

std::optional<std::string> ReferenceWriter::describe_failure(const client::ApiResponse& reply,
                                                             const Value& dependent) const {
  return to_failure_finding(reply, type_.group, dependent).transform([](const Finding& failure) {
    return failure.message;
  });
}

Result<std::optional<std::string>> ReferenceWriter::check_dependent(
    const Value& dependent, std::span<const ReferenceMove> moves,
    const std::vector<std::string>& migrated_crds) {
  if (loses_fields_on_write_ && !std::ranges::contains(migrated_crds, type_.get_full_name())) {
    return fmt::format(
        "a write could drop fields that its old version has; run crdsmith migrate {} first",
        type_.get_full_name());
  }
  const bool is_sampled = sampler_.select_next_object(k8s::get_namespace(dependent));
  const bool reads_content =
      is_sampled || crd_ ||
      context_.cluster_info.has_matching_admission(type_.group, type_.resource.plural);
  if (!reads_content && !context_.options.dry_run) return std::nullopt;

  client::ApiResponse current{.status_code = 200, .body = dependent};
  if (reads_content)
    current =
        TRY(context_.client.send_request({.path = type_.resource.format_object_path(dependent)}));
  if (!current.is_ok()) return describe_failure(current, dependent);
  auto request = build_patch(current.body, moves);
  if (!request) return request.error().message;
  if (reads_content) request->accept = client::kJson;
  const client::ApiResponse reply =
      TRY(context_.client.send_request(make_dry_run_request(*std::move(request))));
  // After a conflict the dry run is not retried; the actual update validates the modified
  // dependent.
  if (reply.status_code == client::ApiResponse::kConflict) return std::nullopt;
  if (!reply.is_ok()) return describe_failure(reply, dependent);
  if (!k8s::get_managed_fields(current.body).empty() &&
      k8s::get_managed_fields(reply.body).empty()) {
    return kDroppedManagers;
  }
  if (!reads_content) return std::nullopt;
  if (const std::vector<Path> dropped = find_lost_fields(current.body, reply.body);
      !dropped.empty()) {
    return fmt::format("the server drops or changes {} when it is written",
                       dropped.front().to_string());
  }
  if (crd_ && estimate_request_size(reply.body) > context_.options.max_request_bytes) {
    return "with its managedFields it would be too large for etcd";
  }
  return std::nullopt;
}

Result<std::optional<std::string>> ReferenceWriter::update_dependent(
    Value dependent, std::span<const ReferenceMove> moves) const {
  for (client::Backoff backoff(2ms, 100ms);;) {
    const auto original_entries = fieldpath::parse_managed_fields(dependent);
    if (!original_entries) return original_entries.error().message;
    const fieldpath::ManagedFields entries = restore_field_managers(*original_entries);
    client::ApiResponse reply{.status_code = 200, .body = dependent};
    if (move_references(dependent, moves) != get_owner_reference_list(dependent)) {
      reply = TRY(context_.client.send_request(TRY(build_patch(dependent, moves))));
    }
    if (reply.is_ok() && needs_field_manager_restore(reply.body)) {
      const Value metadata = Value::map({{"managedFields", fieldpath::to_managed_fields(entries)}});
      reply = TRY(context_.client.send_request(
          build_metadata_patch(type_.resource, reply.body, kMigrationManager, metadata)));
    }
    if (reply.is_ok())
      return has_expected_managed_fields(reply.body, entries)
                 ? std::nullopt
                 : std::optional<std::string>(kDroppedManagers);
    if (reply.status_code == client::ApiResponse::kConflict && backoff.wait_before_retry(10s)) {
      reply = TRY(context_.client.send_request(
          {.path = type_.resource.format_object_path(dependent), .accept = kMetadataOnly}));
    }
    if (!reply.is_ok()) return describe_failure(reply, dependent);
    dependent = std::move(reply.body);
  }
}

}  // namespace crdsmith::rollout
