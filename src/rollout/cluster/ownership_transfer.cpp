#include "rollout/cluster/ownership_transfer.hpp"

#include "client/transport/backoff.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"

namespace crdsmith::rollout {

using namespace std::chrono_literals;

Result<bool> transfer_field_ownership(client::ApiClient& client, const client::Resource& resource,
                                      Value object, const fieldpath::TransferRequest& transfer,
                                      bool dry_run) {
  const std::string path = resource.format_object_path(object);
  const auto write = [&](const fieldpath::ManagedFields& entries, bool is_dry_run) {
    Value patch;
    patch.ensure("metadata").ensure("managedFields") = fieldpath::to_managed_fields(entries);
    const client::Request request =
        build_merge_patch(k8s::get_resource_version(object), path, kMigrationManager, patch);
    return client.send_request(is_dry_run ? make_dry_run_request(request) : request);
  };
  for (client::Backoff backoff(10ms, 1s);;) {
    fieldpath::ManagedFields entries = TRY(fieldpath::parse_managed_fields(object));
    if (!TRY(fieldpath::transfer_entries(entries, transfer))) return false;
    // The server can return 200 and yet ignore or erase the managedFields entries, so a dry run
    // comes first.
    client::ApiResponse reply = TRY(write(entries, true));
    if (reply.is_ok()) {
      if (!has_expected_managed_fields(reply.body, entries)) {
        return make_refused_error(
            "the server would not keep the new entries",
            "if an entry names a removed version, run crdsmith migrate first");
      }
      if (!dry_run) reply = TRY(write(entries, false));
    }
    if (reply.is_ok()) return true;
    if (reply.status_code != client::ApiResponse::kConflict || !backoff.wait_before_retry(30s))
      return reply.to_error();
    object = TRY(client.execute_request({.path = path}));
  }
}

}  // namespace crdsmith::rollout
