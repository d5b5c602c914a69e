#pragma once

#include <set>
#include <string>

#include "client/http_api_client.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::testing {

// The errors of a rejected write, each as "REASON FIELD: MESSAGE".
using Causes = std::set<std::string>;

// Returns the causes of `errors`, excluding warnings.
Causes get_causes(const validation::FieldErrorList& errors);
Causes get_causes(const client::ApiResponse& reply);

// Before Kubernetes 1.34, the API server prints the address of a pointer field, whereas crdsmith
// prints the field's value. Removes the address or value from `message`.
std::string strip_pointer_values(std::string message);

}  // namespace crdsmith::testing
