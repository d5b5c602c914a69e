#pragma once

#include <cstddef>

#include "client/api_client.hpp"
#include "rollout/apply/apply_plan.hpp"

// Each write fails if the CRD's versions are no longer those of `live`, since the checks that
// allowed it would then be stale.
namespace crdsmith::rollout {

// Checks the serialized size of `desired` against `max_bytes`, because a dry run does not write to
// etcd and so does not enforce its size limit.
Result<> check_crd_size(const DesiredCrd& desired, std::size_t max_bytes);

struct DryRunResult {
  schema::Crd outcome = schema::Crd();
  bool has_changes = true;
  // True if the removal of a stored version is the server's only error. Validating admission has
  // then not run.
  bool drops_stored_version = false;
};

// Sends the requests of `write_crd` as dry runs. Returns a Refused error if the server rejects a
// request.
Result<DryRunResult> dry_run_crd(client::ApiClient& client, const DesiredCrd& desired,
                                 const schema::Crd* live);

// Sends `desired` as a dry-run create, which passes through admission even if the CRD exists.
Result<client::ApiResponse> dry_run_create(client::ApiClient& client, const DesiredCrd& desired);

// Creates or updates the CRD by server-side apply.
Result<schema::Crd> write_crd(client::ApiClient& client, const DesiredCrd& desired,
                              const schema::Crd* live);

// Returns a patch that sets spec.versions to `versions`, and leaves the labels and annotations
// unchanged.
client::Request build_versions_patch(const schema::Crd& live, const Value& versions,
                                     const std::string& field_manager);
Result<schema::Crd> write_versions(client::ApiClient& client, const schema::Crd& live,
                                   const Value& versions, const std::string& field_manager);

// Restores the spec, labels, annotations and managedFields of `original`.
Result<schema::Crd> restore_crd(client::ApiClient& client, const schema::Crd& live,
                                const schema::Crd& original);

// Returns whether validation, admission or RBAC rejected the request, so that a retry would fail
// too.
bool is_rejection(const client::ApiResponse& reply);

// Returns the causes of the rejection `reply`, without the quoted CRD that its message may contain.
std::string format_status_causes(const client::ApiResponse& reply);

}  // namespace crdsmith::rollout
