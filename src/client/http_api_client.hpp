#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "client/api_client.hpp"
#include "client/config/connection.hpp"
#include "client/config/credentials.hpp"
#include "client/transport/throttle.hpp"

namespace crdsmith::client {

struct ClientOptions {
  // The API server's own request timeout is one minute. Zero means no timeout.
  Duration request_timeout = std::chrono::seconds(90);
  std::size_t concurrency = 64;
  double requests_per_second = 0;  // Zero means no limit.
  // Called from any thread before each retry of a request that has been failing for several
  // seconds. `remaining` is the time until the client stops retrying.
  std::function<void(const std::string& cause, Duration remaining)> on_retry;
  // Called, from any thread but not concurrently, once for each distinct text in a Warning header.
  std::function<void(const std::string& text)> on_warning;
};

// Sends throttled requests to one API server, and retries 429, 5xx and connection errors.
// Thread-safe.
class HttpApiClient : public ApiClient {
 public:
  explicit HttpApiClient(const Connection& connection, const ClientOptions& options = {});

  Result<ApiResponse> send_request(const Request& request) override;
  Result<HttpTransfer> open_stream(const Request& request) override;
  std::size_t get_concurrency() const override { return options_.concurrency; }

 private:
  using Attempt = std::function<HttpResponse(const HttpRequest&)>;

  Result<ApiResponse> send_request_with_retry(const Request& request, const Attempt& attempt);
  Result<HttpResponse> follow_redirects(const HttpRequest& request, const Attempt& attempt) const;
  void report_warnings(const std::vector<std::string>& warnings);
  Result<HttpRequest> build_http_request(const Request& request);
  Duration get_retry_timeout(const HttpResponse& response) const;

  const ClientOptions options_;
  const Endpoint server_;
  const std::vector<std::string> impersonation_headers_;
  CredentialSource credentials_;
  Throttle throttle_;
  Transport transport_;
  std::atomic<bool> is_server_reachable_ = false;
  std::mutex warnings_mutex_;
  std::set<std::string> reported_warnings_;
};

}  // namespace crdsmith::client
