#pragma once

#include <string>

#include "base/error.hpp"
#include "value/value.hpp"

namespace crdsmith::rollout {

// The address of a conversion webhook: a URL or a Service.
struct WebhookAddress {
  std::string url;
  std::string service;  // NAMESPACE/NAME[:PORT]
  std::string ca_file;  // Empty if another tool injects the caBundle.

  // Returns a CRD's spec.conversion, or null if no address is set.
  Result<Value> build_conversion() const;
};

}  // namespace crdsmith::rollout
