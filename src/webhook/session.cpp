#include "webhook/session.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "base/option_name.hpp"
#include "encoding/json/json.hpp"
#include "http/http_connection.hpp"
#include "http/listener.hpp"
#include "http/tls_stream.hpp"

namespace crdsmith::webhook {
namespace {

using http::HttpResponse;
using http::RejectionReason;
using ReadError = http::HttpConnection::ReadError;

constexpr std::string_view kJsonType = "application/json";
constexpr std::string_view kTooManyLargeReviews = "too many large reviews at once";

HttpResponse make_method_not_allowed_response(std::string_view allowed) {
  return {.status_code = 405,
          .body = fmt::format("use {}\n", allowed),
          .extra_header = {"Allow", allowed}};
}

class Session {
 public:
  Session(ServiceContext& service, http::ConnectionLimiter::Connection& connection)
      : service_(service),
        context_(service.context),
        options_(service.options),
        connection_(connection),
        peer_(http::get_peer_address(connection.get_socket())),
        stream_(context_.certificates.get_context().get(), connection.get_socket(),
                context_.stop_event.get_fd()),
        http_(stream_, service.max_request_bytes),
        buffer_(service.buffers) {}

  void serve_requests() {
    stream_.set_timeout(options_.timeout);
    if (stream_.accept_handshake()) {
      while (wait_for_request() && handle_request()) {
      }
    } else if (stream_.has_timed_out()) {
      record_outcome(RejectionReason::Timeout);
    } else if (const std::string tls_error = http::take_tls_error();
               !tls_error.empty() && !connection_.is_evicted()) {
      // A TCP probe sends no bytes and causes no TLS error.
      record_outcome(RejectionReason::Handshake, tls_error);
    }
    if (connection_.is_evicted()) record_outcome(RejectionReason::Evicted);
  }

 private:
  bool wait_for_request() {
    stream_.set_timeout(options_.idle_timeout);
    context_.connections.set_idle_state(connection_, true);
    const bool has_request = http_.has_buffered_input() || stream_.wait_for_request();
    context_.connections.set_idle_state(connection_, false);
    if (!has_request) stream_.close();
    return has_request;
  }

  // Returns whether the connection stays open.
  bool handle_request() {
    request_start_ = Clock::now();
    stream_.set_timeout(options_.timeout);
    const auto head = http_.read_head();
    std::optional<HttpResponse> response =
        head ? route_request(*head) : reject_request(head.error());
    if (!response) return false;
    // "Connection: close" lets the client reconnect without losing a request.
    const bool keep_alive =
        http_.is_reusable() && !context_.is_draining && !context_.connections.has_waiters();
    stream_.set_timeout(options_.timeout);
    const bool is_written = http_.write_response(*response, keep_alive);
    response.reset();
    lease_.reset();
    buffer_.release();
    if (stream_.has_timed_out()) record_outcome(RejectionReason::Timeout);
    if (is_written && !keep_alive) stream_.close_with_linger();
    return is_written && keep_alive;
  }

  std::optional<HttpResponse> route_request(const http::RequestHead& head) {
    // A CRD's clientConfig may specify any path.
    if (head.method == "POST") return handle_review();
    if (head.path == "/convert" || head.path == "/")
      return make_method_not_allowed_response("POST");
    HttpResponse response{.body = "ok\n"};
    if (head.path == "/metrics") {
      response = {200, format_metrics(), "text/plain; version=0.0.4; charset=utf-8"};
    } else if (head.path == "/readyz") {
      if (context_.is_draining) response = {503, "draining\n"};
    } else if (head.path != "/healthz") {
      return HttpResponse{404, "POST a review, or GET /healthz, /readyz or /metrics\n"};
    }
    return head.method == "GET" || head.method == "HEAD"
               ? response
               : make_method_not_allowed_response("GET, HEAD");
  }

  std::string format_metrics() const {
    http::MetricsWriter writer;
    service_.metrics.write_metrics(writer);
    context_.metrics.write_metrics(writer);
    return std::move(writer).take_text();
  }

  std::optional<HttpResponse> handle_review() {
    if (!options_.tls.client_ca.empty() && !stream_.has_trusted_peer()) {
      return reject_request(
          RejectionReason::ClientCertificate, 403,
          fmt::format("a client certificate is needed, which kube-apiserver never sends; drop {} "
                      "of crdsmith serve, or call it through a proxy that has one",
                      format_option("client_ca")));
    }
    if (!context_.connections.try_admit_connection(connection_)) {
      return reject_request_on_overload(fmt::format(
          "too many connections; raise {} of crdsmith serve", format_option("max_connections")));
    }
    // Bytes are reserved as they arrive, so a large Content-Length alone reserves no memory.
    auto body = http_.read_body([this](std::size_t byte_count) {
      return buffer_.reserve_total_bytes(buffer_.size() + byte_count);
    });
    if (!body) {
      buffer_.release();
      return reject_request(body.error());
    }
    HttpResponse response = run_conversion(*body);
    std::string().swap(*body);
    // After the response is reserved in the buffer pool, the lease is released so that a slow
    // client blocks no other conversion.
    if (buffer_.reserve_total_bytes(response.body.size())) lease_.reset();
    return response;
  }

  HttpResponse run_conversion(std::string_view request) {
    Result<ReviewResult> result;
    std::size_t object_index = 0;
    const auto scheduled = service_.scheduler.run_conversion(
        lease_.emplace(service_.scheduler), request.size(), Clock::now() + options_.timeout,
        [&] { result = handle_conversion_review(service_.converters, request, &object_index); });
    if (!scheduled && scheduled.error() == ReviewScheduler::Failure::Timeout)
      return reject_request_on_overload(kTooManyLargeReviews);
    if (!scheduled) {
      const Error error{Error::Kind::Refused,
                        fmt::format("the review needs more than {} bytes of memory",
                                    service_.budget.exclusive_bytes),
                        fmt::format("list in pages, raise {} of crdsmith serve",
                                    format_option("max_memory_bytes"))};
      return reject_request(RejectionReason::TooLarge, 413,
                            add_object_context(error, request, object_index));
    }
    if (!result) return reject_request(RejectionReason::Malformed, 400, result.error());
    record_outcome(*result);
    return {200, std::move(result->body), kJsonType};
  }

  std::optional<HttpResponse> reject_request(ReadError read_error) {
    switch (read_error) {
      case ReadError::Closed:
        if (!stream_.has_timed_out()) return std::nullopt;
        return reject_request(
            RejectionReason::Timeout, 408,
            fmt::format("the request took more than {}; raise {}",
                        format_duration(options_.timeout), format_option("timeout")));
      case ReadError::Malformed:
        return reject_request(RejectionReason::Malformed, 400, "the request is not HTTP/1.1");
      case ReadError::HeadersTooLarge:
        return reject_request(
            RejectionReason::HeadersTooLarge, 431,
            fmt::format("the headers have more than {} bytes", http::kMaxHeaderBytes));
      case ReadError::TooLarge:
        return reject_request(
            RejectionReason::TooLarge, 413,
            fmt::format(
                "the review has more than {} bytes; list in pages, or raise {} of crdsmith serve",
                service_.max_request_bytes,
                format_option(service_.max_request_bytes < options_.max_request_bytes
                                  ? "max_memory_bytes"
                                  : "max_request_bytes")));
      case ReadError::NotAdmitted:
        break;
    }
    return reject_request_on_overload(kTooManyLargeReviews);
  }

  HttpResponse reject_request_on_overload(std::string_view message) {
    // Retry-After makes the API server retry the request.
    HttpResponse response = reject_request(RejectionReason::Overloaded, 429, message);
    response.extra_header = {"Retry-After", "1"};
    return response;
  }

  HttpResponse reject_request(RejectionReason reason, unsigned code, const Error& error) {
    return reject_request(reason, code,
                          error.message + (error.hint.empty() ? "" : "; ") + error.hint);
  }

  // `message` may quote the request, so it is sent to the client but not logged. The API server
  // forwards it to its own client only if the body is a Status.
  HttpResponse reject_request(RejectionReason reason, unsigned code, std::string_view message) {
    record_outcome(reason);
    const Value status = Value::map({{"apiVersion", "v1"},
                                     {"kind", "Status"},
                                     {"status", "Failure"},
                                     {"code", code},
                                     {"message", message}});
    return {code, to_json(status) + "\n", kJsonType};
  }

  void record_outcome(const ReviewResult& result) {
    service_.metrics.record_review(result, Clock::now() - request_start_);
    if (const auto& failure = result.failure) {
      context_.log.write_warning("review_failed", Value::map({{"uid", result.uid},
                                                              {"reason", failure->reason},
                                                              {"crd", failure->crd},
                                                              {"object", failure->object}}));
    }
    for (const ConversionStats& stats : result.converted) {
      if (stats.failed_expression_count == 0) continue;
      context_.log.write_warning("expression_failed",
                                 Value::map({{"uid", result.uid}, {"crd", stats.crd}}));
    }
  }

  void record_outcome(RejectionReason reason, const std::string& detail = {}) {
    context_.metrics.record_rejection(reason);
    Value fields = Value::map({{"reason", http::to_string(reason)}, {"peer", peer_}});
    if (!detail.empty()) fields.ensure("detail") = detail;
    context_.log.write_warning("refused", fields);
  }

  ServiceContext& service_;
  http::ServerContext& context_;
  const ServerOptions& options_;
  http::ConnectionLimiter::Connection& connection_;
  const std::string peer_;
  http::TlsStream stream_;
  http::HttpConnection http_;
  Clock::time_point request_start_;
  MemoryReservation buffer_;  // Reserves memory for the request, and then its response.
  std::optional<ReviewScheduler::Lease> lease_;
};

}  // namespace

void run_session(ServiceContext& service, http::ConnectionLimiter::Connection& connection) {
  Session(service, connection).serve_requests();
}

}  // namespace crdsmith::webhook
