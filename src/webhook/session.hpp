#pragma once

#include <algorithm>
#include <cstddef>

#include "http/tls_server.hpp"
#include "webhook/options.hpp"
#include "webhook/review.hpp"
#include "webhook/review_metrics.hpp"
#include "webhook/review_scheduler.hpp"

namespace crdsmith::webhook {

inline constexpr std::size_t kSmallReviewBytes = std::size_t{64} << 10U;

// The state that all connections of a webhook server share.
struct ServiceContext {
  const conversion::Converters& converters;
  const ServerOptions options;
  http::ServerContext context;
  const MemoryBudget budget = MemoryBudget::from_options(options, get_resident_bytes());
  // Reserved for small ConversionReviews, which every write request depends on, in case list
  // requests exhaust the pool.
  const std::size_t buffer_headroom_bytes = budget.buffer_bytes / 16;
  const std::size_t max_request_bytes =
      std::min(options.max_request_bytes, budget.buffer_bytes - buffer_headroom_bytes);
  MemoryPool buffers{
      std::min(2 * options.max_request_bytes, budget.buffer_bytes - buffer_headroom_bytes),
      kSmallReviewBytes, buffer_headroom_bytes};
  ReviewScheduler scheduler{budget};
  ReviewMetrics metrics;
};

// Handles the requests of `connection` until it is closed.
void run_session(ServiceContext& service, http::ConnectionLimiter::Connection& connection);

}  // namespace crdsmith::webhook
