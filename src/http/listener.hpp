#pragma once

#include <cstdint>
#include <string>

#include "base/error.hpp"
#include "base/file.hpp"

namespace crdsmith::http {

// A listening TCP socket.
class Listener {
 public:
  // `address` must be numeric; "::" also accepts IPv4. A `port` of zero selects a free port.
  static Result<Listener> open(const std::string& address, std::uint16_t port);

  // Returns HOST:PORT.
  std::string get_authority() const;
  std::uint16_t get_port() const;

  // Returns the next connection as a non-blocking socket, or an invalid descriptor once
  // `stop_event` is readable.
  FileDescriptor accept_connection(int stop_event) const;

 private:
  explicit Listener(FileDescriptor socket) : socket_(std::move(socket)) {}

  FileDescriptor socket_;
};

// Returns the HOST:PORT of the peer of `socket`, or an empty string if it has disconnected.
std::string get_peer_address(int socket);

}  // namespace crdsmith::http
