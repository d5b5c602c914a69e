#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <mutex>
#include <string_view>

#include "base/time.hpp"
#include "http/metrics_writer.hpp"
#include "webhook/review.hpp"

namespace crdsmith::webhook {

// The metrics of ConversionReviews. No label value comes from a request, so the CRDs bound the
// number of series. Thread-safe.
class ReviewMetrics {
 public:
  void record_review(const ReviewResult& result, Clock::duration duration);
  void write_metrics(http::MetricsWriter& writer) const;

 private:
  static constexpr std::array kBucketBounds = {0.0001, 0.0005, 0.001, 0.005, 0.01, 0.05,
                                               0.1,    0.5,    1.0,   5.0,   30.0};

  mutable std::mutex mutex_;
  // Keyed by CRD, source version and target version.
  std::map<std::array<std::string_view, 3>, std::size_t> object_counts_;
  // Keyed by CRD and reason.
  std::map<std::array<std::string_view, 2>, std::size_t> failure_counts_;
  std::map<std::string_view, std::size_t> failed_expression_counts_;  // Keyed by CRD.
  std::array<std::size_t, kBucketBounds.size() + 1> bucket_counts_{};
  double total_seconds_ = 0;
};

}  // namespace crdsmith::webhook
