#include "http/listener.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <memory>
#include <thread>

#include "base/option_name.hpp"
#include "base/text.hpp"

namespace crdsmith::http {
namespace {

void set_socket_option(const FileDescriptor& socket, int level, int option, int value) {
  setsockopt(socket.get_fd(), level, option, &value, sizeof value);
}

// Returns HOST:PORT, or an empty string on failure. `get_address` is getsockname or getpeername.
std::string format_socket_address(int socket, int (*get_address)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (get_address(socket, address, &size) != 0 ||
      getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                  NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
    return {};
  }
  return storage.ss_family == AF_INET6 ? fmt::format("[{}]:{}", host.data(), port.data())
                                       : fmt::format("{}:{}", host.data(), port.data());
}

}  // namespace

Result<Listener> Listener::open(const std::string& address, std::uint16_t port) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* addresses = nullptr;
  if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &addresses) != 0) {
    return make_bad_input_error(
        fmt::format("{} {}: not an IP address", format_option("address"), address),
        "use 127.0.0.1 for the local host, or 0.0.0.0 or :: in a pod");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(addresses, freeaddrinfo);
  FileDescriptor socket(
      ::socket(addresses->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket) {
    set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (addresses->ai_family == AF_INET6) set_socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  }
  if (!socket || bind(socket.get_fd(), addresses->ai_addr, addresses->ai_addrlen) != 0 ||
      listen(socket.get_fd(), SOMAXCONN) != 0) {
    return make_bad_input_error(
        fmt::format("cannot listen on {}, port {}: {}", address, port, format_errno()),
        fmt::format("choose another {} or {}", format_option("address"), format_option("port")));
  }
  return Listener(std::move(socket));
}

std::string Listener::get_authority() const {
  return format_socket_address(socket_.get_fd(), getsockname);
}

std::uint16_t Listener::get_port() const {
  const std::string text = get_authority();
  return parse_number<std::uint16_t>(text.substr(text.rfind(':') + 1)).value_or(0);
}

FileDescriptor Listener::accept_connection(int stop_event) const {
  std::array<pollfd, 2> poll_descriptors = {
      {{socket_.get_fd(), POLLIN, 0}, {stop_event, POLLIN, 0}}};
  while (poll(poll_descriptors.data(), poll_descriptors.size(), -1) < 0 ||
         poll_descriptors[1].revents == 0) {
    FileDescriptor client(
        accept4(socket_.get_fd(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (client) {
      set_socket_option(client, IPPROTO_TCP, TCP_NODELAY, 1);
      return client;
    }
    // When descriptors or memory are exhausted, the socket stays readable; avoid a busy loop.
    if (errno != EAGAIN && errno != ECONNABORTED) {
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
    }
  }
  return FileDescriptor();
}

std::string get_peer_address(int socket) { return format_socket_address(socket, getpeername); }

}  // namespace crdsmith::http
