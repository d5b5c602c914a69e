#pragma once

#include "base/error.hpp"
#include "value/value.hpp"

// The fields of MutatingWebhook and ValidatingWebhook in admissionregistration.k8s.io/v1.
namespace crdsmith::generators {

// Returns an error if the strategic merge patch `patch` has an unknown field, a value of the wrong
// type or an invalid directive.
Result<> check_webhook_patch(const Value& patch, bool is_mutating);

// Returns `webhook` as Go encodes it after decoding: without empty optional fields, and with zero
// values for missing required fields.
Result<Value> normalize_webhook(const Value& webhook, bool is_mutating);

}  // namespace crdsmith::generators
