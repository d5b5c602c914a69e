#include "http/tls_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <new>

#include "base/time.hpp"

namespace crdsmith::http {

TlsStream::TlsStream(ssl_ctx_st* context, int socket, int stop_event)
    : tls_(SSL_new(context), SSL_free), socket_(socket), stop_event_(stop_event) {
  // Errors queued by this thread's previous connection would be attributed to this one.
  ERR_clear_error();
  if (!tls_ || SSL_set_fd(tls_.get(), socket) != 1) throw std::bad_alloc();
}

void TlsStream::set_timeout(std::chrono::milliseconds timeout) {
  deadline_ = Clock::now() + timeout;
  timed_out_ = false;
}

bool TlsStream::accept_handshake() {
  int result = 0;
  while ((result = SSL_accept(tls_.get())) != 1 && wait_for_retry(result, stop_event_)) {
  }
  return result == 1;
}

bool TlsStream::has_trusted_peer() const {
  return SSL_get0_peer_certificate(tls_.get()) != nullptr &&
         SSL_get_verify_result(tls_.get()) == X509_V_OK;
}

bool TlsStream::wait_for_request() {
  return SSL_has_pending(tls_.get()) == 1 || wait_for_events(POLLIN, stop_event_);
}

std::size_t TlsStream::read(std::span<char> bytes) {
  // The deadline also applies to a peer whose data is always ready.
  timed_out_ = Clock::now() >= deadline_;
  if (timed_out_) return 0;
  std::size_t count = 0;
  while (SSL_read_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1) {
    if (!wait_for_retry(0)) return 0;
  }
  return count;
}

bool TlsStream::write(std::string_view bytes) {
  std::size_t count = 0;
  while (SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) != 1) {
    if (!wait_for_retry(0)) return false;
  }
  return true;
}

void TlsStream::close() {
  if (!has_fatal_error_) SSL_shutdown(tls_.get());
}

void TlsStream::close_with_linger() {
  close();
  shutdown(socket_, SHUT_WR);
  set_timeout(std::chrono::seconds(1));
  std::array<char, SSL3_RT_MAX_PLAIN_LENGTH> discarded{};
  while (wait_for_events(POLLIN, -1) && recv(socket_, discarded.data(), discarded.size(), 0) > 0) {
  }
}

bool TlsStream::wait_for_retry(int result, int stop_event) {
  const int error_code = SSL_get_error(tls_.get(), result);
  if (error_code == SSL_ERROR_WANT_READ) return wait_for_events(POLLIN, stop_event);
  if (error_code == SSL_ERROR_WANT_WRITE) return wait_for_events(POLLOUT, stop_event);
  has_fatal_error_ = error_code != SSL_ERROR_ZERO_RETURN;
  return false;
}

bool TlsStream::wait_for_events(short events, int stop_event) {
  std::array<pollfd, 2> poll_descriptors = {{{socket_, events, 0}, {stop_event, POLLIN, 0}}};
  while (true) {
    const auto remaining_ms = std::chrono::ceil<Duration>(deadline_ - Clock::now()).count();
    timed_out_ = remaining_ms <= 0;
    if (timed_out_) return false;
    const auto timeout_ms = std::min<Duration::rep>(remaining_ms, std::numeric_limits<int>::max());
    const int ready =
        poll(poll_descriptors.data(), poll_descriptors.size(), static_cast<int>(timeout_ms));
    if (ready > 0) return poll_descriptors[0].revents != 0;
    if (ready < 0 && errno != EINTR) return false;
  }
}

}  // namespace crdsmith::http
