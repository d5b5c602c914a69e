#pragma once

#include "client/api_client.hpp"
#include "fieldpath/transfer.hpp"

namespace crdsmith::rollout {

// Transfers ownership on the live object, of which `object` is a recent copy. It writes only
// managedFields, and retries after a conflict. Returns whether any field changed its manager.
Result<bool> transfer_field_ownership(client::ApiClient& client, const client::Resource& resource,
                                      Value object, const fieldpath::TransferRequest& transfer,
                                      bool dry_run);

}  // namespace crdsmith::rollout
