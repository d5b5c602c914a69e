#pragma once

#include <string>

#include "rollout/context.hpp"
#include "schema/crd.hpp"

// An API server returns 404 for a newly served version until it has observed the CRD's change.
namespace crdsmith::rollout {

// Sends a request for objects of `version`, and retries while the server does not serve that
// version yet. A 404 in the result thus refers to an object or a namespace.
Result<client::ApiResponse> send_versioned_request(RolloutContext& context, const schema::Crd& crd,
                                                   const std::string& version,
                                                   const client::Request& request);

Result<> wait_for_version(RolloutContext& context, const schema::Crd& crd,
                          const std::string& version);

// Waits for each version that `crd` serves and `previous` did not.
Result<> wait_for_new_versions(RolloutContext& context, const schema::Crd& previous,
                               const schema::Crd& crd);

}  // namespace crdsmith::rollout
