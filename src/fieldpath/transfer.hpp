#pragma once

#include <string>

#include "fieldpath/managed_fields.hpp"

namespace crdsmith::fieldpath {

struct TransferRequest {
  std::string from;
  std::string to;
  // If empty, defaults to the operation of the managedFields entry of `to`, or else of `from`.
  std::string operation;
};

// Transfers the managedFields entries of `request.from` to `request.to`. Returns whether
// `request.from` had any managedFields entries.
Result<bool> transfer_entries(ManagedFields& entries, const TransferRequest& request);

}  // namespace crdsmith::fieldpath
