#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "base/time.hpp"
#include "http/certificate_store.hpp"

namespace crdsmith::webhook {

struct ServerOptions {
  std::string address = "127.0.0.1";
  std::uint16_t port = 9443;
  http::CertificateFiles tls;
  // The API server sends a whole list as one review. All requests together may use twice this size,
  // within `max_memory_bytes`.
  std::size_t max_request_bytes = std::size_t{128} << 20U;
  std::size_t max_memory_bytes = 512'000'000;  // The limit for the whole process.
  std::size_t max_connections = 512;
  // Applies separately to the handshake, each request and each response.
  Duration timeout = std::chrono::seconds(30);
  // Must exceed the API server's idle timeout of 90 s, because the API server does not retry a
  // review that it sent on a closing connection.
  Duration idle_timeout = std::chrono::minutes(2);
};

}  // namespace crdsmith::webhook
