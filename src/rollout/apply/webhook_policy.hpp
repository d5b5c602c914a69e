#pragma once

#include "rollout/context.hpp"
#include "schema/crd.hpp"

// The ValidatingAdmissionPolicy that protects the data which `crdsmith serve` preserves for a CRD.
namespace crdsmith::rollout {

// Applies the admission policy for `crd`. If `is_dry_run`, returns a Refused error if the server
// would reject the write.
Result<> apply_webhook_policy(RolloutContext& context, const schema::Crd& crd, bool is_dry_run);

// Succeeds if there is no admission policy, or if the user is not authorized to delete one.
Result<> delete_webhook_policy(RolloutContext& context, const schema::Crd& crd);

}  // namespace crdsmith::rollout
