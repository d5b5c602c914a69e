#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "support/cluster/widgets.hpp"
#include "support/network/http_server.hpp"

namespace crdsmith::testing {

// An admission webhook for the Widgets of one group, registered for the lifetime of this object.
class AdmissionWebhook {
 public:
  // Returns the fields of the admission response other than `uid`. A null result allows `request`
  // unchanged.
  using ReviewHandler = std::function<Value(const Value& request)>;

  // `kind` is "Validating" or "Mutating".
  AdmissionWebhook(const ControlPlane& plane, const Widgets& widgets, const std::string& kind,
                   ReviewHandler review, int timeout_seconds = 1);
  AdmissionWebhook(const AdmissionWebhook&) = delete;
  AdmissionWebhook& operator=(const AdmissionWebhook&) = delete;
  ~AdmissionWebhook();

 private:
  const ControlPlane& plane_;
  std::atomic<bool> is_called_ = false;
  HttpServer server_;
  std::string path_;
};

}  // namespace crdsmith::testing
