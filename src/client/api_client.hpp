#pragma once

#include <cstddef>

#include "client/request.hpp"
#include "client/transport/transport.hpp"

namespace crdsmith::client {

// Sends requests to one API server. Implementations are thread-safe.
class ApiClient {
 public:
  virtual ~ApiClient() = default;

  // Returns an error only if subsequent requests would also fail: the server is unreachable or
  // rejects the credentials. Any other HTTP status is returned as an ApiResponse.
  virtual Result<ApiResponse> send_request(const Request& request) = 0;

  // Starts a request whose response body is streamed.
  virtual Result<HttpTransfer> open_stream(const Request& request) = 0;

  // The maximum number of requests in flight.
  virtual std::size_t get_concurrency() const = 0;

  // Returns the body of a 2xx response, and an error for any other status.
  Result<Value> execute_request(const Request& request) {
    ApiResponse response = TRY(send_request(request));
    if (!response.is_ok()) return response.to_error();
    return std::move(response.body);
  }
};

}  // namespace crdsmith::client
