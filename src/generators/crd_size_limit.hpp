#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "generators/crd/source_diagnostics.hpp"

namespace crdsmith::generators {

// The changes that `limit_crd_size` made to the descriptions of one CRD.
struct TruncationSummary {
  struct Counts {
    std::size_t shortened = 0;
    std::size_t removed = 0;
  };

  std::string crd_name;
  std::size_t original_bytes = 0;
  std::size_t final_bytes = 0;
  Counts imported;
  Counts local;
};

// Returns the total size of the annotations of `crd` after a client-side kubectl apply, which
// stores a JSON copy of the object in an annotation. The API server limits this size to 256 KiB.
std::size_t compute_applied_size(const Value& crd);

// Reduces the descriptions in `crd` until `compute_applied_size` is at most `max_bytes`.
// Descriptions of imported types are truncated to one sentence and then removed; descriptions of
// local types are then processed in the same way. Each pass starts with the deepest fields. Returns
// an error if the size exceeds `max_bytes` after all descriptions are removed. `sources` has one
// element for each version of `crd`.
Result<TruncationSummary> limit_crd_size(Value& crd, std::span<const VersionSource> sources,
                                         std::size_t max_bytes);

}  // namespace crdsmith::generators
