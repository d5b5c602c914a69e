#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include "http/byte_stream.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace crdsmith::http {

// The server side of a TLS connection. Calls block at most until the deadline, which received bytes
// do not extend. The process must ignore SIGPIPE.
class TlsStream final : public ByteStream {
 public:
  // `socket` must be non-blocking. `stop_event` becomes readable to cancel the wait for a request.
  TlsStream(ssl_ctx_st* context, int socket, int stop_event);

  void set_timeout(std::chrono::milliseconds timeout);
  bool has_timed_out() const { return timed_out_; }

  bool accept_handshake();
  bool has_trusted_peer() const;

  // Waits for the first byte of a request, or for the end of the stream.
  bool wait_for_request();
  std::size_t read(std::span<char> bytes) override;
  bool write(std::string_view bytes) override;

  void close();
  // Closes the stream, then discards input for up to one second. Closing with unread input resets
  // the connection, and the peer may then lose the last response.
  void close_with_linger();

 private:
  // Waits for the I/O that OpenSSL needs after a call returned `result`. Returns false if the call
  // cannot be retried.
  bool wait_for_retry(int result, int stop_event = -1);
  bool wait_for_events(short events, int stop_event);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
  int socket_;
  int stop_event_;
  std::chrono::steady_clock::time_point deadline_;
  bool timed_out_ = false;
  bool has_fatal_error_ = false;
};

}  // namespace crdsmith::http
