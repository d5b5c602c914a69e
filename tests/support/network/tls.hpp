#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "support/temporary_directory.hpp"

struct ssl_st;

namespace crdsmith::testing {

// Writes NAME.crt and NAME.key, signed by `issuer`. If `issuer` is empty, the certificate is a
// self-signed CA.
void issue_certificate(const TemporaryDirectory& files, const std::string& name,
                       const std::string& subject, const std::string& issuer = {},
                       const std::string& alternative_names = {});

struct RawResponse {
  int code = 0;  // Zero if the connection closed before a complete response arrived.
  std::string head;
  std::string body;
};

// A TLS connection to a loopback port that sends raw bytes, unmodified and unbuffered.
class TlsClient {
 public:
  // `identity` is the path of a client's .crt and .key files, without the extension.
  TlsClient(int port, const std::string& ca_file, const std::string& identity = {});

  // Returns the common name in the server's certificate.
  std::string get_server_common_name() const;

  bool send_bytes(std::string_view bytes);
  // Throws if no data arrives for 30 seconds.
  RawResponse receive_response();
  RawResponse send_get(std::string_view path);
  RawResponse send_post(std::string_view body);

 private:
  bool read_more_bytes();

  FileDescriptor socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  std::string unread_;
};

// Returns the request line and headers of a POST to /convert with a body of `length` bytes.
std::string format_post_header(std::size_t length);

// Connects to `port` on loopback. Returns an invalid file descriptor on ECONNREFUSED.
FileDescriptor connect_to_loopback(int port);

}  // namespace crdsmith::testing
