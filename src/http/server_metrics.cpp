#include "http/server_metrics.hpp"

#include <utility>

#include "http/metrics_writer.hpp"

namespace crdsmith::http {

std::string_view to_string(RejectionReason reason) {
  static constexpr std::array kNames = {
      "handshake", "client_certificate", "malformed", "headers_too_large", "too_large",
      "timeout",   "overloaded",         "evicted"};
  return kNames.at(std::to_underlying(reason));
}

void ServerMetrics::record_rejection(RejectionReason reason) {
  const std::scoped_lock lock(mutex_);
  ++rejection_counts_.at(std::to_underlying(reason));
}

void ServerMetrics::record_connection_opened() {
  const std::scoped_lock lock(mutex_);
  ++opened_count_;
}

void ServerMetrics::record_connection_closed() {
  const std::scoped_lock lock(mutex_);
  ++closed_count_;
}

void ServerMetrics::record_certificate_loaded(Timestamp expiry) {
  const std::scoped_lock lock(mutex_);
  ++loaded_certificate_count_;
  certificate_expiry_ = expiry;
}

void ServerMetrics::record_certificate_rejected() {
  const std::scoped_lock lock(mutex_);
  ++rejected_certificate_count_;
}

void ServerMetrics::write_metrics(MetricsWriter& writer) const {
  const std::scoped_lock lock(mutex_);
  writer.add_family("refusals_total", "counter", "Connections and requests that were rejected.");
  for (std::size_t i = 0; i < rejection_counts_.size(); ++i) {
    writer.add_sample(rejection_counts_.at(i),
                      {format_label("reason", to_string(static_cast<RejectionReason>(i)))});
  }
  writer.add_family("connections_total", "counter", "Connections that were accepted.")
      .add_sample(opened_count_);
  writer.add_family("open_connections", "gauge", "Connections that are open.")
      .add_sample(opened_count_ - closed_count_);
  writer.add_family("certificate_loads_total", "counter", "Attempts to use new certificate files.");
  writer.add_sample(loaded_certificate_count_, {format_label("result", "loaded")});
  writer.add_sample(rejected_certificate_count_, {format_label("result", "rejected")});
  writer
      .add_family("certificate_expiry_timestamp_seconds", "gauge",
                  "When the certificate in use expires.")
      .add_sample(certificate_expiry_.time_since_epoch().count());
}

}  // namespace crdsmith::http
