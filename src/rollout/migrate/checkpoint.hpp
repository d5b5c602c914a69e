#pragma once

#include <cstdint>
#include <optional>

#include "client/api_client.hpp"
#include "schema/crd.hpp"

// While a migration is unfinished, an annotation on the CRD records the revision at which its
// storage version had propagated to all API servers. Objects written later are migrated, so a
// second run skips them.
namespace crdsmith::rollout {

inline constexpr const char* kCheckpointAnnotation = "crdsmith/migration";

bool has_checkpoint(const schema::Crd& crd);

// Returns std::nullopt if `crd` has no checkpoint, or if the checkpoint is from another spec or
// another cluster.
std::optional<std::uint64_t> read_checkpoint(const schema::Crd& crd);

// Sets the checkpoint to `revision`, or removes it if that is `std::nullopt`. Returns the updated
// CRD.
Result<schema::Crd> write_checkpoint(client::ApiClient& client, const schema::Crd& crd,
                                     std::optional<std::uint64_t> revision);

}  // namespace crdsmith::rollout
