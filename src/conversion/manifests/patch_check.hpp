#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/file_change.hpp"
#include "conversion/manifests/field_conflict.hpp"
#include "conversion/manifests/kustomizations.hpp"

namespace crdsmith::conversion {

// Returns `std::nullopt` if the command changes no object with the apiVersion and kind of `object`.
using FindTypeChange = std::function<std::optional<TypeChange>(const Value& object)>;

// Returns a Refused error for each Kustomize patch whose effect would change after `changes` are
// written. Also returns an error for each kustomization, and each patch of an affected build, that
// cannot be read.
std::vector<Error> find_incompatible_patches(const Kustomizations& kustomizations,
                                             std::span<const FileChange> changes,
                                             const FindTypeChange& find_change);

// Returns an error if `converted`, which was converted from the strategic merge patch `original`,
// may merge differently because its value count or list count differs.
Result<> check_converted_patch(const Value& original, const Value& converted);

}  // namespace crdsmith::conversion
