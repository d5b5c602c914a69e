#include "support/network/tcp_proxy.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <stdexcept>

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

sockaddr_in make_loopback_address(int port) {
  return {AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
}

FileDescriptor listen_on_any_port() {
  FileDescriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = make_loopback_address(0);
  if (bind(listener.get_fd(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get_fd(), SOMAXCONN) != 0) {
    throw std::runtime_error(format_errno());
  }
  return listener;
}

int get_bound_port(const FileDescriptor& listener) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(listener.get_fd(), reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

}  // namespace

int find_free_port() { return get_bound_port(listen_on_any_port()); }

TcpProxy::TcpProxy(Options options)
    : options_(options), listener_(listen_on_any_port()), port_(get_bound_port(listener_)) {
  acceptor_ = std::jthread([this] {
    std::vector<std::jthread> connections;
    while (FileDescriptor client{accept4(listener_.get_fd(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      connections.emplace_back([this, client = std::move(client)] { serve_connection(client); });
    }
  });
}

TcpProxy::~TcpProxy() {
  stopping_ = true;
  shutdown(listener_.get_fd(), SHUT_RDWR);
}

std::string TcpProxy::get_connect_requests() const {
  const std::scoped_lock lock(mutex_);
  return connect_requests_;
}

void TcpProxy::serve_connection(const FileDescriptor& client) {
  if (options_.expects_http_connect) {
    std::string head;
    for (char c = 0; !head.ends_with("\r\n\r\n") && read(client.get_fd(), &c, 1) == 1;) head += c;
    const std::scoped_lock lock(mutex_);
    connect_requests_ += head;
    write_all_bytes(client.get_fd(), "HTTP/1.1 200 OK\r\n\r\n");
  }
  const FileDescriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address = make_loopback_address(options_.target_port);
  if (connect(server.get_fd(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) return;
  const std::jthread reverse_thread([&] { forward_bytes(server.get_fd(), client.get_fd()); });
  forward_bytes(client.get_fd(), server.get_fd());
}

void TcpProxy::forward_bytes(int from, int to) const {
  const int enabled = 1;
  setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
  std::deque<std::pair<Clock::time_point, std::string>> in_transit;
  std::array<char, 65536> buffer{};
  for (bool is_open = true; (is_open || !in_transit.empty()) && !stopping_;) {
    Clock::duration wait = 50ms;
    if (!in_transit.empty()) wait = std::min(wait, in_transit.front().first - Clock::now());
    const timespec timeout{0, std::max<long>(0, std::chrono::nanoseconds(wait).count())};
    pollfd readable{from, POLLIN, 0};
    if (ppoll(&readable, is_open ? 1 : 0, &timeout, nullptr) > 0) {
      const ssize_t count = read(from, buffer.data(), buffer.size());
      is_open = count > 0;
      if (is_open)
        in_transit.emplace_back(Clock::now() + delay_.load(), std::string(buffer.data(), count));
    }
    for (; !in_transit.empty() && in_transit.front().first <= Clock::now();
         in_transit.pop_front()) {
      const std::string& bytes = in_transit.front().second;
      if (send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL) < 0) is_open = false;
    }
  }
  shutdown(to, SHUT_WR);
}

}  // namespace crdsmith::testing
