#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "client/config/connection.hpp"
#include "client/config/credentials.hpp"

namespace crdsmith::client {

struct HttpRequest {
  std::string method;
  std::string target;  // The path and query, after the server's path prefix.
  std::vector<std::string> headers;
  std::string body;
  CredentialSource::SharedCredentials credentials;
  Duration timeout{};  // Zero means no timeout.
  bool needs_new_connection = false;
  // After a redirect, replaces the server of the connection, including its path prefix.
  std::optional<Endpoint> redirect_origin;
  bool is_cross_origin = false;  // Whether a redirect has changed the origin.
};

struct HttpResponse {
  enum class TransportError : std::uint8_t { None, Network, Timeout, Permanent };

  int status_code = 0;
  std::optional<Timestamp> date;
  Duration retry_after{};
  std::string body;
  TransportError error = TransportError::None;
  std::string error_message;
  std::string location;               // The value of the Location header.
  std::vector<std::string> warnings;  // The texts of the Warning headers.
  bool is_streamed = false;           // If true, `body` is read from the HttpTransfer.
};

// A request in progress, which the destructor cancels. An HttpTransfer must not outlive its
// Transport.
class HttpTransfer {
 public:
  struct State;

  explicit HttpTransfer(std::shared_ptr<State> state) : state_(std::move(state)) {}
  HttpTransfer(HttpTransfer&&) = default;
  HttpTransfer& operator=(HttpTransfer&&) = delete;
  ~HttpTransfer();

  // Waits for the whole response.
  HttpResponse wait_for_response();

  // Waits for the HTTP status of a streamed response. Returns 0 if none arrives before `deadline`.
  int wait_for_status(Clock::time_point deadline);
  // Returns the next line of a streamed body, or `std::nullopt` at the end of the body or at
  // `deadline`.
  std::optional<std::string> read_line(Clock::time_point deadline);
  // Returns the time at which the response ended, or `std::nullopt` if it is in progress.
  std::optional<Clock::time_point> get_end_time() const;

 private:
  std::shared_ptr<State> state_;
};

// An HTTP client for one server. One thread multiplexes the requests of all callers over HTTP/2.
class Transport {
 public:
  class EventLoop;

  explicit Transport(Connection connection);
  ~Transport();

  HttpTransfer start_request(const HttpRequest& request);

 private:
  const Connection connection_;
  std::unique_ptr<EventLoop> loop_;
};

}  // namespace crdsmith::client
