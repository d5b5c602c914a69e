#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing {

struct ServerRequest {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers;  // Header names are in lower case.
  std::string body;
};

struct ServerResponse {
  int code = 200;
  std::string body;
  std::map<std::string, std::string> headers;
  // If set, this function replaces `body`. It returns the next chunk, which may be empty, or
  // `std::nullopt` at the end of the stream.
  std::function<std::optional<std::string>()> stream;
  bool drops_connection =
      false;  // If true, the connection is closed in the middle of the response.
};

// An HTTPS server on loopback that uses the control plane's serving certificate.
class HttpServer {
 public:
  using Handler = std::function<ServerResponse(const ServerRequest&)>;

  HttpServer(const ControlPlane& plane, Handler handler);
  ~HttpServer();

  int get_port() const { return port_; }
  // Returns a webhook clientConfig with the URL of this server.
  Value build_client_config() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
  int port_;
  std::string ca_;
};

// Forwards `request` to `upstream`, and returns the response.
ServerResponse forward_request(client::Transport& upstream, const ServerRequest& request);

// A reverse proxy for the API server, which injects faults that the server cannot be configured to
// produce.
class FaultProxy {
 public:
  using Forward = std::function<ServerResponse(const ServerRequest&)>;
  using Interceptor = std::function<ServerResponse(const ServerRequest&, const Forward&)>;

  FaultProxy(const ControlPlane& plane, Interceptor interceptor);

  int get_port() const { return server_.get_port(); }

 private:
  client::Transport upstream_;
  HttpServer server_;
};

}  // namespace crdsmith::testing
