#pragma once

#include <optional>
#include <string>

#include "client/api_client.hpp"
#include "client/transport/backoff.hpp"

namespace crdsmith::client {

// Watches a resource from a resourceVersion, and reconnects whenever the stream ends. If the
// resourceVersion has expired by then, every existing object is delivered again as an ADDED event.
class Watch {
 public:
  struct Event {
    bool is_deleted = false;
    Value object;
  };

  Watch(ApiClient& client, const Resource& resource, std::string resource_version);

  // Returns `std::nullopt` if no event arrives before `deadline`.
  Result<std::optional<Event>> read_next_event(Clock::time_point deadline);

 private:
  ApiClient& client_;
  Request request_;
  std::optional<HttpTransfer> stream_;
  Backoff reconnect_backoff_;
};

}  // namespace crdsmith::client
