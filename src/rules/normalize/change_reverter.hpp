#pragma once

#include <span>
#include <string>
#include <vector>

#include "rules/fields/object_edit.hpp"

namespace crdsmith::rules {

// Reverts in `reconciled` the `changes` that produced `normalized`. Returns the paths of the list
// items and map values that had changes and are missing from `reconciled`.
//
// A value that differs between `normalized` and `reconciled` is kept, in the field that the
// original used. Returns a Refused error if that field cannot represent it.
Result<std::vector<std::string>> revert_normalization(
    std::span<const Change> changes, Value normalized, const schema::Schema& schema,
    Value& reconciled, k8s::KubernetesVersionRange kubernetes_versions);

}  // namespace crdsmith::rules
