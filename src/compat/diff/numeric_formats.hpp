#pragma once

#include <optional>
#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "schema/schema.hpp"

// The range of numbers that the type and the format of a node allow.
namespace crdsmith::compat {

// Returns whether the API server checks the numbers of `node` against its type and format.
bool enforces_numeric_format(const schema::Schema& node, k8s::KubernetesVersion kubernetes_version);

// Returns a schema with only the type and the format of `node`, whose type is integer or number.
schema::Schema make_numeric_type(const schema::Schema& node);

// Returns the boundary values of the format of `node`. The result is empty if the format allows
// every number of the type.
std::vector<Value> get_numeric_format_limits(const schema::Schema& node);

// Describes the minimum, maximum or multipleOf of `node` that its type and format cannot represent,
// which makes every number invalid. Returns `std::nullopt` if there is none.
std::optional<std::string> describe_unrepresentable_limit(
    const schema::Schema& node, k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::compat
