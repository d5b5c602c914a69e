#include "support/network/http_server.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

// The default backlog of 5 drops connections when many clients connect concurrently.
#define CPPHTTPLIB_LISTEN_BACKLOG 512
#include <httplib.h>

#include <future>

#include "base/byte_encoding.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

void write_response(ServerResponse reply, httplib::Response& response) {
  response.status = reply.code;
  for (const auto& [name, value] : reply.headers) response.set_header(name, value);
  if (!reply.stream && !reply.drops_connection) {
    response.set_content(std::move(reply.body), client::kJson);
    return;
  }
  response.set_chunked_content_provider(
      client::kJson, [reply = std::move(reply)](std::size_t, httplib::DataSink& sink) {
        if (reply.drops_connection || !sink.is_writable()) return false;
        const auto chunk = reply.stream();
        if (!chunk) sink.done();
        return !chunk || chunk->empty() || sink.write(chunk->data(), chunk->size());
      });
}

// httplib's thread pool can queue a connection behind keep-alive connections that never close.
class ThreadPerConnection : public httplib::TaskQueue {
 public:
  bool enqueue(std::function<void()> task) override {
    std::erase_if(tasks_, [](const std::future<void>& running) {
      return running.wait_for(0s) == std::future_status::ready;
    });
    tasks_.push_back(std::async(std::launch::async, std::move(task)));
    return true;
  }

  void shutdown() override { tasks_.clear(); }

 private:
  std::vector<std::future<void>> tasks_;
};

}  // namespace

struct HttpServer::State {
  explicit State(const TemporaryDirectory& files)
      : server(files.get_path("server.crt").c_str(), files.get_path("server.key").c_str()) {}

  httplib::SSLServer server;
  std::jthread thread;
};

HttpServer::HttpServer(const ControlPlane& plane, Handler handler)
    : state_(std::make_unique<State>(plane.get_files())), ca_(plane.read_ca_certificate()) {
  const auto serve = [handler = std::move(handler)](const httplib::Request& request,
                                                    httplib::Response& response) {
    ServerRequest incoming{request.method, request.target, {}, request.body};
    for (const auto& [name, value] : request.headers) incoming.headers[to_lowercase(name)] = value;
    write_response(handler(incoming), response);
  };
  httplib::SSLServer& server = state_->server;
  server.Get(".*", serve).Post(".*", serve).Put(".*", serve).Patch(".*", serve);
  server.set_tcp_nodelay(true).set_keep_alive_timeout(1).set_keep_alive_max_count(100000);
  server.new_task_queue = [] { return new ThreadPerConnection; };
  port_ = server.bind_to_any_port("127.0.0.1");
  state_->thread = std::jthread([&server] { server.listen_after_bind(); });
  server.wait_until_ready();
}

HttpServer::~HttpServer() { state_->server.stop(); }

Value HttpServer::build_client_config() const {
  return Value::map(
      {{"url", fmt::format("https://127.0.0.1:{}/", port_)}, {"caBundle", encode_base64(ca_)}});
}

FaultProxy::FaultProxy(const ControlPlane& plane, Interceptor interceptor)
    : upstream_(plane.make_connection()),
      server_(plane, [this, interceptor = std::move(interceptor)](const ServerRequest& request) {
        return interceptor(request, [this](const ServerRequest& forwarded) {
          return forward_request(upstream_, forwarded);
        });
      }) {}

ServerResponse forward_request(client::Transport& upstream, const ServerRequest& request) {
  client::HttpRequest http{
      request.method, request.target, {}, request.body, std::make_shared<client::Credentials>()};
  for (const auto& [name, value] : request.headers) {
    if (name == "accept" || name == "authorization" || name == "content-type" ||
        name == "impersonate-user" || name == "user-agent") {
      http.headers.push_back(fmt::format("{}: {}", name, value));
    }
  }
  auto exchange = std::make_shared<client::HttpTransfer>(upstream.start_request(http));
  if (!request.target.contains("watch=true") ||
      exchange->wait_for_status(Clock::now() + 1min) != 200) {
    client::HttpResponse response = exchange->wait_for_response();
    if (response.error != client::HttpResponse::TransportError::None)
      return {.drops_connection = true};
    ServerResponse reply{.code = response.status_code, .body = std::move(response.body)};
    if (response.date)
      reply.headers["Date"] = fmt::format("{:%a, %d %b %Y %T} GMT", *response.date);
    return reply;
  }
  return {.stream = [exchange]() -> std::optional<std::string> {
    const bool had_ended = exchange->get_end_time().has_value();
    if (const auto line = exchange->read_line(Clock::now() + 50ms)) return *line + "\n";
    return had_ended ? std::nullopt : std::optional<std::string>("");
  }};
}

}  // namespace crdsmith::testing
