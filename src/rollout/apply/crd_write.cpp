#include "rollout/apply/crd_write.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "validation/crd/size.hpp"

namespace crdsmith::rollout {
namespace {

// Returns a JSON patch that sets each member of `document`, and each member of its metadata.
client::Request build_replacement_patch(const std::string& name, const Value& document,
                                        const std::string& field_manager) {
  Value patch;
  const auto add_operation = [&](const std::string& parent, const Member& member) {
    const std::string path = parent + replace_all(member.key, "/", "~1");
    patch.append(Value::map({{"op", "add"}, {"path", path}, {"value", member.value}}));
  };
  for (const Member& member : document.members()) {
    if (member.key != "metadata") add_operation("/", member);
  }
  for (const Member& member : document["metadata"].members()) add_operation("/metadata/", member);
  return {.method = "PATCH",
          .path = get_crd_path(name),
          .query = {{"fieldManager", field_manager}},
          .body = to_json(patch),
          .content_type = client::kJsonPatch};
}

client::Request build_apply_request(const DesiredCrd& desired, const Value& body) {
  return {.method = "PATCH",
          .path = get_crd_path(desired.crd.get_name()),
          .query = {{"fieldManager", desired.field_manager}, {"force", "true"}},
          .body = to_json(body),
          .content_type = client::kApplyPatch};
}

client::Request make_strict_dry_run_request(client::Request request) {
  request.query["fieldValidation"] = "Strict";
  return make_dry_run_request(std::move(request));
}

client::Request build_create_request(const DesiredCrd& desired, const schema::Crd& outcome) {
  return {.method = "POST",
          .path = get_crd_resource().format_path(),
          .query = {{"fieldManager", desired.field_manager}},
          .body = to_json(outcome.get_document())};
}

bool has_only_stored_versions_errors(const client::ApiResponse& reply) {
  const auto causes = reply.body["details"]["causes"].items();
  return !causes.empty() && std::ranges::all_of(causes, [](const Value& cause) {
    return cause["field"].text().starts_with("status.storedVersions");
  });
}

std::unexpected<Error> make_dry_run_error(const DesiredCrd& desired,
                                          const client::ApiResponse& reply) {
  if (!is_rejection(reply)) return reply.to_error();
  return make_refused_error(
      fmt::format("{}: the server refuses the CRD: {}", desired.location,
                  format_status_causes(reply)),
      reply.status_code == client::ApiResponse::kForbidden
          ? "grant the permission or change the admission that it names, then run again"
          : "correct the manifest, or the admission that denies it");
}

struct Transfer {
  client::ApiResponse reply;
  bool has_set_metadata = false;
};

// An admission policy, such as that of Gateway API, may deny every update of a CRD that has the
// labels or annotations of an earlier release. In that case the patch also sets the desired labels
// and annotations.
Result<Transfer> transfer_spec_ownership(client::ApiClient& client, const DesiredCrd& desired,
                                         const std::string& resource_version,
                                         const fieldpath::ManagedFields& entries, bool is_dry_run) {
  Value patch;
  patch.ensure("metadata").ensure("managedFields") = fieldpath::to_managed_fields(entries);
  const auto send_patch = [&] {
    const client::Request request = build_merge_patch(
        resource_version, get_crd_path(desired.crd.get_name()), desired.field_manager, patch);
    return client.send_request(is_dry_run ? make_dry_run_request(request) : request);
  };
  client::ApiResponse reply = TRY(send_patch());
  if (!is_rejection(reply)) return Transfer{std::move(reply)};
  for (const char* field : {"labels", "annotations"}) {
    if (const Value* values = desired.crd.get_metadata().find(field)) {
      patch.ensure("metadata").ensure(field) = *values;
    }
  }
  return Transfer{TRY(send_patch()), true};
}

Result<client::ApiResponse> send_apply_request(client::ApiClient& client, const DesiredCrd& desired,
                                               const schema::Crd* live,
                                               bool may_transfer_again = true) {
  ApplyPlan plan = TRY(build_apply_plan(desired, live));
  std::string resource_version =
      live != nullptr ? k8s::get_resource_version(live->get_document()) : "";
  if (plan.transferred_entries) {
    Transfer transfer = TRY(transfer_spec_ownership(client, desired, resource_version,
                                                    *plan.transferred_entries, false));
    if (!transfer.reply.is_ok()) return transfer.reply;
    resource_version = k8s::get_resource_version(transfer.reply.body);
    // Setting the metadata has added an Update entry to managedFields, which a second transfer
    // removes.
    if (transfer.has_set_metadata && may_transfer_again) {
      const schema::Crd updated(std::move(transfer.reply.body));
      return send_apply_request(client, desired, &updated, false);
    }
  }
  if (!resource_version.empty()) {
    plan.body.ensure("metadata").ensure("resourceVersion") = resource_version;
  }
  client::Request request = build_apply_request(desired, plan.body);
  // The dry run used strict field validation; repeating it would make the server parse the body
  // twice.
  request.query["fieldValidation"] = "Ignore";
  return client.send_request(request);
}

// Also retries if spec.versions equals `new_versions`, which occurs if this run's write succeeded
// but its response was lost.
Result<schema::Crd> update_versions_with_retry(
    client::ApiClient& client, const schema::Crd& live, const Value& new_versions,
    const std::function<Result<client::ApiResponse>(const schema::Crd&)>& write) {
  return update_crd_with_retry(client, live, write, [&](const schema::Crd& current) {
    const Value& versions = current.get_spec()["versions"];
    return versions == live.get_spec()["versions"] || versions == new_versions;
  });
}

}  // namespace

bool is_rejection(const client::ApiResponse& reply) {
  using client::ApiResponse;
  return reply.status_code / 100 == 4 && reply.status_code != ApiResponse::kConflict &&
         reply.status_code != ApiResponse::kNotFound &&
         reply.status_code != ApiResponse::kTooManyRequests;
}

std::string format_status_causes(const client::ApiResponse& reply) {
  constexpr std::size_t kMaxLength = 600;
  const auto shorten_text = [&](const std::string& text) {
    if (text.size() <= kMaxLength) return text;
    return text.substr(0, kMaxLength / 4) + " ... " + text.substr(text.size() - (kMaxLength / 2));
  };
  std::vector<std::string> causes;
  for (const Value& cause : reply.body["details"]["causes"].items()) {
    const std::string& field = cause["field"].text();
    causes.push_back(shorten_text((field.empty() ? "" : field + ": ") + cause["message"].text()));
  }
  return causes.empty() ? shorten_text(reply.get_message()) : join_strings(causes, "; ");
}

Result<> check_crd_size(const DesiredCrd& desired, std::size_t max_bytes) {
  const std::size_t size = validation::crd::estimate_stored_size(desired.crd.get_document());
  if (size <= max_bytes) return {};
  return make_refused_error(
      fmt::format("{}: the CRD takes {} bytes, and etcd accepts {}", desired.location, size,
                  max_bytes),
      fmt::format("shorten its descriptions, or pass {} if this etcd accepts more",
                  format_option("max_request_bytes")));
}

Result<client::ApiResponse> dry_run_create(client::ApiClient& client, const DesiredCrd& desired) {
  const ApplyPlan plan = TRY(build_apply_plan(desired, nullptr));
  return client.send_request(
      make_strict_dry_run_request(build_create_request(desired, plan.outcome)));
}

Result<DryRunResult> dry_run_crd(client::ApiClient& client, const DesiredCrd& desired,
                                 const schema::Crd* live) {
  const ApplyPlan plan = TRY(build_apply_plan(desired, live));
  const auto is_unchanged = [&](const schema::Crd& crd) {
    return live != nullptr && !plan.changes_metadata && has_same_spec(crd, *live);
  };
  if (is_unchanged(plan.outcome)) return DryRunResult{.outcome = *live, .has_changes = false};

  // A dry run does not persist the ownership transfer of the spec, so the request contains the
  // resulting CRD instead of the apply configuration.
  client::ApiResponse reply = TRY(client.send_request(make_strict_dry_run_request(
      live != nullptr ? build_replacement_patch(live->get_name(), plan.outcome.get_document(),
                                                desired.field_manager)
                      : build_create_request(desired, plan.outcome))));
  // RBAC can allow a create by name only for a server-side apply, whose errors are less specific.
  if (live == nullptr && reply.status_code == client::ApiResponse::kForbidden) {
    reply = TRY(
        client.send_request(make_strict_dry_run_request(build_apply_request(desired, plan.body))));
  }
  DryRunResult result{.outcome = plan.outcome};
  if (reply.is_ok()) {
    result.outcome = schema::Crd(std::move(reply.body));
    result.has_changes = !is_unchanged(result.outcome);
  } else if (has_only_stored_versions_errors(reply)) {
    result.drops_stored_version = true;
  } else {
    return make_dry_run_error(desired, reply);
  }
  if (plan.transferred_entries) {
    const Transfer transfer =
        TRY(transfer_spec_ownership(client, desired, "", *plan.transferred_entries, true));
    if (!transfer.reply.is_ok()) return make_dry_run_error(desired, transfer.reply);
  }
  return result;
}

Result<schema::Crd> write_crd(client::ApiClient& client, const DesiredCrd& desired,
                              const schema::Crd* live) {
  if (live == nullptr) {
    client::ApiResponse reply = TRY(send_apply_request(client, desired, nullptr));
    if (!reply.is_ok()) return reply.to_error();
    return schema::Crd(std::move(reply.body));
  }
  return update_versions_with_retry(
      client, *live, desired.crd.get_spec()["versions"],
      [&](const schema::Crd& current) { return send_apply_request(client, desired, &current); });
}

client::Request build_versions_patch(const schema::Crd& live, const Value& versions,
                                     const std::string& field_manager) {
  Value patch;
  patch.ensure("spec").ensure("versions") = versions;
  return build_merge_patch(k8s::get_resource_version(live.get_document()),
                           get_crd_path(live.get_name()), field_manager, patch);
}

Result<schema::Crd> write_versions(client::ApiClient& client, const schema::Crd& live,
                                   const Value& versions, const std::string& field_manager) {
  return update_versions_with_retry(client, live, versions, [&](const schema::Crd& current) {
    return client.send_request(build_versions_patch(current, versions, field_manager));
  });
}

Result<schema::Crd> restore_crd(client::ApiClient& client, const schema::Crd& live,
                                const schema::Crd& original) {
  const auto restore_members = [&](const schema::Crd& current, Value document,
                                   std::initializer_list<const char*> metadata_fields) {
    Value& metadata = document.ensure("metadata");
    for (const char* field : metadata_fields)
      metadata.ensure(field) = original.get_metadata()[field];
    metadata.ensure("resourceVersion") = k8s::get_resource_version(current.get_document());
    return client.send_request(
        build_replacement_patch(current.get_name(), document, kMigrationManager));
  };
  const Value& versions = original.get_spec()["versions"];
  const schema::Crd restored =
      TRY(update_versions_with_retry(client, live, versions, [&](const schema::Crd& current) {
        return restore_members(current, Value::map({{"spec", original.get_spec()}}),
                               {"labels", "annotations"});
      }));
  // The server keeps the request's managedFields only in a write that changes nothing else.
  return update_versions_with_retry(client, restored, versions, [&](const schema::Crd& current) {
    return restore_members(current, {}, {"managedFields"});
  });
}

}  // namespace crdsmith::rollout
