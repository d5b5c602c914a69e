#include "client/http_api_client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "client/transport/backoff.hpp"
#include "client/transport/redirect.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith::client {
namespace {

using namespace std::chrono_literals;
using TransportError = HttpResponse::TransportError;

constexpr Duration kOverloadTimeout = 2min;
constexpr Duration kRestartTimeout = 45s;
// A 500 is more often a persistent error for one object than a transient error of the server.
constexpr Duration kServerErrorTimeout = 3s;
constexpr Duration kFirstConnectionTimeout = 300ms;
constexpr Duration kSilentRetryTime = 3s;
constexpr std::size_t kMaxQuotedBytes = 300;
constexpr int kMaxRedirects = 10;
// An admission webhook can send a different warning for each object.
constexpr std::size_t kMaxReportedWarnings = 100;

Result<ApiResponse> to_api_response(const HttpResponse& response, const std::string& server) {
  ApiResponse api_response{.status_code = response.status_code,
                           .body_size = response.body.size(),
                           .date = response.date};
  if (api_response.is_ok() && response.body.empty()) return api_response;
  auto body = parse_json(response.body, "the reply of " + server);
  if (api_response.is_ok() && !body) return make_incomplete_error(body.error().message);
  if (body) api_response.body = *std::move(body);
  // The body of a 429, or of an error from a proxy, is plain text.
  if (!api_response.is_ok() && api_response.get_message().empty()) {
    api_response.body =
        Value::map({{"message", strip_whitespace(response.body).substr(0, kMaxQuotedBytes)}});
  }
  if (api_response.status_code == ApiResponse::kUnauthorized) return api_response.to_error();
  return api_response;
}

// Returns whether an API server sent `response` and accepted the request's identity. HTTP 200 from
// a login page must not be treated as a successful write, nor HTTP 404 from a web server as a
// deleted object.
bool is_kubernetes_response(const HttpResponse& response) {
  if (response.status_code == ApiResponse::kUnauthorized ||
      response.status_code == ApiResponse::kForbidden) {
    return false;
  }
  if (response.is_streamed) return true;
  const auto body = parse_json(response.body, "");
  return body && (body->find("kind") != nullptr || body->find("gitVersion") != nullptr);
}

}  // namespace

HttpApiClient::HttpApiClient(const Connection& connection, const ClientOptions& options)
    : options_(options),
      server_(connection.server),
      impersonation_headers_(connection.impersonation_headers),
      credentials_(connection.user),
      throttle_(options.concurrency, options.requests_per_second),
      transport_(connection) {}

Result<ApiResponse> HttpApiClient::send_request(const Request& request) {
  return send_request_with_retry(request, [&](const HttpRequest& http) {
    return transport_.start_request(http).wait_for_response();
  });
}

Result<HttpTransfer> HttpApiClient::open_stream(const Request& request) {
  std::optional<HttpTransfer> stream;
  const ApiResponse api_response = TRY(send_request_with_retry(request, [&](HttpRequest http) {
    const Duration timeout = std::exchange(http.timeout, {});
    HttpTransfer& transfer = stream.emplace(transport_.start_request(http));
    const int code = transfer.wait_for_status(Clock::now() + (timeout > 0s ? timeout : 24h));
    if (code == 0 && !transfer.get_end_time()) {
      return HttpResponse{.error = TransportError::Timeout,
                          .error_message = "the request timed out"};
    }
    return code / 100 == 2 ? HttpResponse{.status_code = code, .is_streamed = true}
                           : transfer.wait_for_response();
  }));
  if (!api_response.is_ok() || !stream) return api_response.to_error();
  return *std::move(stream);
}

Result<HttpResponse> HttpApiClient::follow_redirects(const HttpRequest& request,
                                                     const Attempt& attempt) const {
  HttpResponse response = attempt(request);
  if (!is_redirect(response)) return response;
  HttpRequest redirected = request;
  for (int redirect_count = 0; is_redirect(response); ++redirect_count) {
    if (redirect_count == kMaxRedirects) {
      return make_incomplete_error(fmt::format("{} redirected a request more than {} times",
                                               server_.get_url(), kMaxRedirects));
    }
    redirected = TRY(build_redirected_request(std::move(redirected), response, server_));
    response = attempt(redirected);
  }
  if (!redirected.is_cross_origin || is_kubernetes_response(response)) return response;
  return make_incomplete_error(
      fmt::format("{} redirected the request to {}, which did not accept it without credentials{}",
                  server_.get_url(), redirected.redirect_origin.value_or(server_).get_authority(),
                  response.error_message.empty() ? "" : ": " + response.error_message),
      "credentials go only to the kubeconfig's server; set it to the address of the API server");
}

void HttpApiClient::report_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) {
    const std::scoped_lock lock(warnings_mutex_);
    if (reported_warnings_.size() > kMaxReportedWarnings) return;
    if (!reported_warnings_.insert(warning).second) continue;
    options_.on_warning(
        reported_warnings_.size() <= kMaxReportedWarnings
            ? warning
            : fmt::format("warnings after the first {} are omitted", kMaxReportedWarnings));
  }
}

Result<ApiResponse> HttpApiClient::send_request_with_retry(const Request& request,
                                                           const Attempt& attempt) {
  Backoff backoff(100ms, 4s);
  bool has_renewed_credentials = false;
  bool timed_out = false;
  while (true) {
    HttpRequest http = TRY(build_http_request(request));
    // After a timeout the connection may be unresponsive, so the retry opens a new connection.
    http.needs_new_connection = timed_out;

    throttle_.acquire_slot();
    const Clock::time_point start = Clock::now();
    const Result<HttpResponse> result = follow_redirects(http, attempt);
    if (!result) {
      throttle_.release_slot();
      return std::unexpected(result.error());
    }
    const HttpResponse& response = *result;

    if (response.status_code == ApiResponse::kTooManyRequests) throttle_.record_overload();
    // Records the latency of object updates only, because the latencies of other requests are not
    // comparable.
    if (request.method == "PUT" && response.status_code / 100 == 2) {
      throttle_.record_latency(Clock::now() - start);
    }
    throttle_.release_slot();

    if (options_.on_warning && request.reports_warnings) report_warnings(response.warnings);
    if (response.error == TransportError::None) is_server_reachable_ = true;
    if (response.status_code == ApiResponse::kUnauthorized &&
        !std::exchange(has_renewed_credentials, true) &&
        credentials_.invalidate_credentials(http.credentials)) {
      continue;
    }
    const bool timed_out_twice =
        response.error == TransportError::Timeout && std::exchange(timed_out, true);
    const Duration timeout = timed_out_twice ? Duration() : get_retry_timeout(response);
    if (options_.on_retry && backoff.get_total_delay() >= kSilentRetryTime &&
        backoff.get_total_delay() < timeout) {
      options_.on_retry(response.error == TransportError::None
                            ? fmt::format("status {}", response.status_code)
                            : response.error_message,
                        timeout - backoff.get_total_delay());
    }
    if (backoff.wait_before_retry(timeout, response.retry_after)) continue;
    if (response.error == TransportError::None) return to_api_response(response, server_.get_url());
    // Later requests use the short kFirstConnectionTimeout during the same outage.
    is_server_reachable_ = false;
    return make_incomplete_error(
        fmt::format("cannot reach {}: {}", server_.get_url(), response.error_message),
        "check the kubeconfig's server, certificates and proxy, then run again");
  }
}

Result<HttpRequest> HttpApiClient::build_http_request(const Request& request) {
  // The server unescapes a path before routing, so escaping does not prevent path traversal.
  if (const std::string path = request.path + "/";
      path.contains("%2F") || path.contains("/./") || path.contains("/../")) {
    return make_bad_input_error("a name cannot be . or .., or contain a slash: " + request.path);
  }
  HttpRequest http{
      .method = request.method,
      .target = request.format_target(),
      .headers = impersonation_headers_,
      .body = request.body,
      .credentials = TRY(credentials_.get_credentials()),
      .timeout = options_.request_timeout,
  };
  // The server pretty-prints JSON if the User-Agent is curl's.
  http.headers.emplace_back("User-Agent: crdsmith/" CRDSMITH_VERSION);
  http.headers.push_back("Accept: " + request.accept);
  if (!request.body.empty()) http.headers.push_back("Content-Type: " + request.content_type);
  if (!http.credentials->authorization.empty()) {
    http.headers.push_back("Authorization: " + http.credentials->authorization);
  }
  for (const std::string& header : http.headers) {
    if (std::ranges::any_of(header, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
      return make_bad_input_error(fmt::format("the {} header would contain a control character",
                                              header.substr(0, header.find(':'))),
                                  "look for a line break in the token or the impersonated name");
    }
  }
  return http;
}

Duration HttpApiClient::get_retry_timeout(const HttpResponse& response) const {
  if (response.error == TransportError::Permanent) return {};
  if (response.error != TransportError::None)
    return is_server_reachable_ ? kRestartTimeout : kFirstConnectionTimeout;
  if (response.status_code == ApiResponse::kTooManyRequests) return kOverloadTimeout;
  if (response.status_code == ApiResponse::kServerError) return kServerErrorTimeout;
  return response.status_code > ApiResponse::kServerError ? kRestartTimeout : Duration();
}

}  // namespace crdsmith::client
