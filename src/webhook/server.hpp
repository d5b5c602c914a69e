#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "http/tls_server.hpp"
#include "webhook/session.hpp"

namespace crdsmith::webhook {

// The conversion webhook over HTTPS. Each connection has a thread, so a long review blocks no
// other. The destructor stops listening and waits for the requests in progress. The process must
// ignore SIGPIPE.
class Server {
 public:
  // `converters` must outlive the server.
  static Result<std::unique_ptr<Server>> start(const conversion::Converters& converters,
                                               const ServerOptions& options,
                                               http::Log::Sink log_sink);

  const std::string& get_url() const { return url_; }
  std::uint16_t get_port() const { return port_; }

  // Makes /readyz fail and disables keep-alive. The server continues to handle requests.
  void begin_drain() { tls_server_.begin_drain(); }

 private:
  Server(const conversion::Converters& converters, const ServerOptions& options,
         http::Log::Sink log_sink);

  ServiceContext service_;
  std::string url_;
  std::uint16_t port_ = 0;
  http::TlsServer tls_server_;  // Declared last, because its threads use `service_`.
};

}  // namespace crdsmith::webhook
