#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <thread>

#include "base/error.hpp"
#include "base/file.hpp"
#include "http/certificate_store.hpp"
#include "http/connection_limiter.hpp"
#include "http/listener.hpp"
#include "http/log.hpp"
#include "http/server_metrics.hpp"

namespace crdsmith::http {

// The state that a TlsServer shares with the handlers of its connections.
struct ServerContext {
  ServerContext(CertificateFiles files, std::size_t max_connections, Log::Sink log_sink);

  Log log;
  FileDescriptor stop_event;  // Becomes readable when handlers must stop waiting for a new request.
  CertificateStore certificates;
  ConnectionLimiter connections;
  ServerMetrics metrics;
  std::atomic<bool> is_draining = false;
};

// Accepts connections, runs a handler for each on its own thread, and reloads the certificates when
// their files change. The process must ignore SIGPIPE.
class TlsServer {
 public:
  using Handler = std::function<void(ConnectionLimiter::Connection&)>;

  // `context` must outlive the server.
  TlsServer(ServerContext& context, Handler handler)
      : context_(context), handler_(std::move(handler)) {}
  TlsServer(const TlsServer&) = delete;
  TlsServer& operator=(const TlsServer&) = delete;
  // Stops listening, and waits for the requests in progress.
  ~TlsServer();

  // Loads the certificates and opens the socket to pass to `start`.
  Result<Listener> open_listener(const std::string& address, std::uint16_t port);
  void start(Listener listener);

  // Sets ServerContext::is_draining. The server continues to accept connections.
  void begin_drain();

 private:
  void accept_connections(Listener listener);
  void serve_connection(ConnectionLimiter::Slot slot);
  void watch_certificates(const std::stop_token& stop);
  void report_certificate_loaded();

  ServerContext& context_;
  const Handler handler_;
  std::jthread reloader_;
  std::jthread acceptor_;
};

}  // namespace crdsmith::http
