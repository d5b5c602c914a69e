#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <string_view>

#include "base/time.hpp"

namespace crdsmith::http {

class MetricsWriter;

// Why the server rejected a connection or a request.
enum class RejectionReason : std::uint8_t {
  Handshake,
  ClientCertificate,
  Malformed,
  HeadersTooLarge,
  TooLarge,
  Timeout,
  Overloaded,
  Evicted,
};

// Returns the value of `reason` in metrics and log events.
std::string_view to_string(RejectionReason reason);

// The metrics of connections, rejections and certificates. Thread-safe.
class ServerMetrics {
 public:
  void record_rejection(RejectionReason reason);
  void record_connection_opened();
  void record_connection_closed();
  void record_certificate_loaded(Timestamp expiry);
  void record_certificate_rejected();

  void write_metrics(MetricsWriter& writer) const;

 private:
  mutable std::mutex mutex_;
  std::array<std::size_t, static_cast<std::size_t>(RejectionReason::Evicted) + 1>
      rejection_counts_{};
  std::size_t opened_count_ = 0;
  std::size_t closed_count_ = 0;
  std::size_t loaded_certificate_count_ = 0;
  std::size_t rejected_certificate_count_ = 0;
  Timestamp certificate_expiry_;
};

}  // namespace crdsmith::http
