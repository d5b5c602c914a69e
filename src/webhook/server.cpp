#include "webhook/server.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "base/option_name.hpp"

namespace crdsmith::webhook {

Server::Server(const conversion::Converters& converters, const ServerOptions& options,
               http::Log::Sink log_sink)
    : service_{converters, options,
               http::ServerContext(options.tls, options.max_connections, std::move(log_sink))},
      tls_server_(service_.context, std::bind_front(run_session, std::ref(service_))) {}

Result<std::unique_ptr<Server>> Server::start(const conversion::Converters& converters,
                                              const ServerOptions& options,
                                              http::Log::Sink log_sink) {
  std::unique_ptr<Server> server(new Server(converters, options, std::move(log_sink)));
  http::Listener listener = TRY(server->tls_server_.open_listener(options.address, options.port));
  server->url_ = fmt::format("https://{}/convert", listener.get_authority());
  server->port_ = listener.get_port();
  http::Log& log = server->service_.context.log;
  if (server->service_.budget.is_exceeded) {
    const std::string detail = fmt::format(
        "the rules, CRDs and connections need over half of {}, so it may be exceeded; raise it",
        format_option("max_memory_bytes"));
    log.write_warning("memory_budget_too_small", Value::map({{"detail", detail}}));
  }
  log.write_info("listening", Value::map({{"url", server->url_}}));
  server->tls_server_.start(std::move(listener));
  return server;
}

}  // namespace crdsmith::webhook
