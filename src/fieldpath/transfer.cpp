#include "fieldpath/transfer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::fieldpath {

Result<bool> transfer_entries(ManagedFields& entries, const TransferRequest& request) {
  ManagedFields transferred;
  ManagedFields result;
  for (const ManagedFieldsEntry& entry : entries)
    (entry.manager == request.from ? transferred : result).push_back(entry);
  const ManagedFields retained = result;
  for (ManagedFieldsEntry& entry : transferred) {
    entry.manager = request.to;
    std::vector<std::string> operations;
    for (const ManagedFieldsEntry& other : retained) {
      if (other.manager == request.to && other.subresource == entry.subresource)
        operations.push_back(other.operation);
    }
    // Prefers "Apply", which sorts first, because server-side apply prunes by the Apply
    // managedFields entry.
    if (!operations.empty()) entry.operation = std::ranges::min(operations);
    if (!request.operation.empty()) entry.operation = request.operation;
    for (const ManagedFieldsEntry& other : result) {
      if (!other.has_same_key(entry) || other.api_version == entry.api_version) continue;
      return make_refused_error(
          fmt::format("the managedFields entries to merge have the versions {} and {}, "
                      "whose fields may differ",
                      entry.api_version, other.api_version),
          "run crdsmith migrate first");
    }
    merge_entry(result, entry);
  }
  entries = std::move(result);
  return !transferred.empty();
}

}  // namespace crdsmith::fieldpath
