#include "support/network/tls.hpp"

#include <fmt/format.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>

#include <array>
#include <csignal>

#include "support/programs.hpp"

namespace crdsmith::testing {

void issue_certificate(const TemporaryDirectory& files, const std::string& name,
                       const std::string& subject, const std::string& issuer,
                       const std::string& alternative_names) {
  std::vector<std::string> command = split_nonempty_parts(
      "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 2", ' ');
  command.append_range(std::vector<std::string>{"-subj", subject, "-keyout",
                                                files.get_path(name + ".key"), "-out",
                                                files.get_path(name + ".crt")});
  if (!issuer.empty()) {
    command.append_range(std::vector<std::string>{"-CA", files.get_path(issuer + ".crt"), "-CAkey",
                                                  files.get_path(issuer + ".key"), "-addext",
                                                  "basicConstraints=CA:FALSE"});
  }
  if (!alternative_names.empty()) {
    command.append_range(
        std::vector<std::string>{"-addext", "subjectAltName=" + alternative_names});
  }
  run_program_or_throw(command);
}

FileDescriptor connect_to_loopback(int port) {
  FileDescriptor client(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int enabled = 1;
  const timeval timeout{30, 0};
  setsockopt(client.get_fd(), IPPROTO_TCP, TCP_NODELAY, &enabled, sizeof enabled);
  setsockopt(client.get_fd(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  sockaddr_in address{AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (connect(client.get_fd(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return FileDescriptor();
  }
  return client;
}

TlsClient::TlsClient(int port, const std::string& ca_file, const std::string& identity)
    : socket_(connect_to_loopback(port)), tls_(nullptr, SSL_free) {
  std::signal(SIGPIPE, SIG_IGN);
  ERR_clear_error();
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()),
                                                             SSL_CTX_free);
  SSL_CTX_set_read_ahead(context.get(), 1);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_load_verify_file(context.get(), ca_file.c_str());
  if (!identity.empty()) {
    SSL_CTX_use_certificate_chain_file(context.get(), (identity + ".crt").c_str());
    SSL_CTX_use_PrivateKey_file(context.get(), (identity + ".key").c_str(), SSL_FILETYPE_PEM);
  }
  tls_.reset(SSL_new(context.get()));
  if (!socket_ || SSL_set_fd(tls_.get(), socket_.get_fd()) != 1 || SSL_connect(tls_.get()) != 1) {
    throw std::runtime_error(fmt::format("cannot open a TLS connection to port {}", port));
  }
}

std::string TlsClient::get_server_common_name() const {
  std::array<char, 256> name{};
  X509_NAME_get_text_by_NID(X509_get_subject_name(SSL_get0_peer_certificate(tls_.get())),
                            NID_commonName, name.data(), name.size());
  return name.data();
}

bool TlsClient::send_bytes(std::string_view bytes) {
  std::size_t count = 0;
  return SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1;
}

bool TlsClient::read_more_bytes() {
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> record;
  std::size_t count = 0;
  if (SSL_read_ex(tls_.get(), record.data(), record.size(), &count) != 1) {
    if (SSL_get_error(tls_.get(), 0) == SSL_ERROR_WANT_READ) {
      throw std::runtime_error("timed out reading from the server");
    }
    ERR_clear_error();
    return false;
  }
  unread_.append(record.data(), count);
  return true;
}

RawResponse TlsClient::receive_response() {
  const auto take_bytes = [&](std::size_t count) {
    std::string taken = unread_.substr(0, count);
    unread_.erase(0, count);
    return taken;
  };
  const auto take_through = [&](std::string_view end) {
    while (!unread_.contains(end) && read_more_bytes()) {
    }
    return unread_.contains(end) ? take_bytes(unread_.find(end) + end.size()) : std::string();
  };
  const auto wait_for_bytes = [&](std::size_t count) {
    while (unread_.size() < count && read_more_bytes()) {
    }
    return unread_.size() >= count;
  };

  RawResponse response{.head = take_through("\r\n\r\n")};
  if (response.head.empty()) return {};
  constexpr std::string_view kLength = "Content-Length: ";
  if (const std::size_t field = response.head.find(kLength); field != std::string::npos) {
    const std::size_t length = std::stoul(response.head.substr(field + kLength.size()));
    if (!wait_for_bytes(length)) return {};
    response.body = take_bytes(length);
  } else if (response.head.contains("Transfer-Encoding: chunked")) {
    for (std::size_t length = 1; length > 0; take_bytes(2)) {
      length = std::stoul(take_through("\r\n"), nullptr, 16);
      if (!wait_for_bytes(length + 2)) return {};
      response.body += take_bytes(length);
    }
  }
  response.code = std::stoi(response.head.substr(response.head.find(' ')));
  return response;
}

RawResponse TlsClient::send_get(std::string_view path) {
  send_bytes(fmt::format("GET {} HTTP/1.1\r\nHost: localhost\r\n\r\n", path));
  return receive_response();
}

RawResponse TlsClient::send_post(std::string_view body) {
  send_bytes(format_post_header(body.size()).append(body));
  return receive_response();
}

std::string format_post_header(std::size_t length) {
  return fmt::format(
      "POST /convert?timeout=30s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
      "Content-Length: {}\r\n\r\n",
      length);
}

}  // namespace crdsmith::testing
