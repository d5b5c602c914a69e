#include "http/tls_server.hpp"

#include <fmt/chrono.h>
#include <sys/eventfd.h>

#include <condition_variable>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/thread_pool.hpp"

namespace crdsmith::http {

ServerContext::ServerContext(CertificateFiles files, std::size_t max_connections,
                             Log::Sink log_sink)
    : log(std::move(log_sink)),
      stop_event(eventfd(0, EFD_CLOEXEC)),
      certificates(std::move(files)),
      connections(max_connections) {}

TlsServer::~TlsServer() {
  if (!acceptor_.joinable()) return;
  begin_drain();
  eventfd_write(context_.stop_event.get_fd(), 1);
  acceptor_.join();
  context_.log.write_info("stopped");
}

Result<Listener> TlsServer::open_listener(const std::string& address, std::uint16_t port) {
  if (!context_.stop_event)
    return make_incomplete_error("cannot start the server: " + format_errno());
  TRY(context_.certificates.load_files());
  Listener listener = TRY(Listener::open(address, port));
  report_certificate_loaded();
  return listener;
}

void TlsServer::start(Listener listener) {
  reloader_ = std::jthread(std::bind_front(&TlsServer::watch_certificates, this));
  acceptor_ = std::jthread(&TlsServer::accept_connections, this, std::move(listener));
}

void TlsServer::begin_drain() {
  if (!context_.is_draining.exchange(true)) context_.log.write_info("draining");
}

void TlsServer::accept_connections(Listener listener) {
  const std::size_t max_count = context_.connections.get_slot_count();
  ThreadPool workers(max_count, max_count);
  // Destroyed before `workers` is joined, so that new connections are refused immediately.
  const Listener scoped_listener = std::move(listener);
  while (FileDescriptor socket = scoped_listener.accept_connection(context_.stop_event.get_fd())) {
    const auto slot = context_.connections.acquire_slot(std::move(socket));
    try {
      workers.submit_job([this, slot] { serve_connection(slot); });
    } catch (const std::system_error&) {
      // The job stays queued for an existing thread.
      context_.log.write_warning("out_of_threads");
    }
  }
}

void TlsServer::serve_connection(ConnectionLimiter::Slot slot) {
  context_.metrics.record_connection_opened();
  try {
    handler_(*slot);
  } catch (const std::exception&) {
    // The exception's message is not logged, because it could quote a request.
    context_.log.write_warning("internal_error");
  }
  context_.metrics.record_connection_closed();
  context_.connections.release_slot(slot);
}

void TlsServer::watch_certificates(const std::stop_token& stop) {
  constexpr Duration kReloadInterval{250};
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  while (!timer.wait_for(lock, stop, kReloadInterval, [&] { return stop.stop_requested(); })) {
    if (!context_.certificates.has_stable_change()) continue;
    if (const Result<> loaded = context_.certificates.load_files()) {
      report_certificate_loaded();
    } else {
      context_.metrics.record_certificate_rejected();
      context_.log.write_warning("certificate_rejected",
                                 Value::map({{"detail", loaded.error().message}}));
    }
  }
}

void TlsServer::report_certificate_loaded() {
  const Timestamp expiry = context_.certificates.get_expiry();
  context_.metrics.record_certificate_loaded(expiry);
  context_.log.write_info("certificate_loaded",
                          Value::map({{"expires", fmt::format("{:%FT%TZ}", expiry)}}));
}

}  // namespace crdsmith::http
