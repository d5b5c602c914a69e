#include "webhook/review_metrics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

namespace crdsmith::webhook {

void ReviewMetrics::record_review(const ReviewResult& result, Clock::duration duration) {
  const double seconds = std::chrono::duration<double>(duration).count();
  const std::scoped_lock lock(mutex_);
  ++bucket_counts_.at(std::ranges::lower_bound(kBucketBounds, seconds) - kBucketBounds.begin());
  total_seconds_ += seconds;
  if (result.failure) ++failure_counts_[{result.failure->crd, result.failure->reason}];
  for (const ConversionStats& stats : result.converted) {
    object_counts_[{stats.crd, stats.source_version, stats.target_version}] += stats.object_count;
    failed_expression_counts_[stats.crd] += stats.failed_expression_count;
  }
}

void ReviewMetrics::write_metrics(http::MetricsWriter& writer) const {
  using http::format_label;
  const std::scoped_lock lock(mutex_);
  writer.add_family("converted_objects_total", "counter", "Objects in reviews that succeeded.");
  for (const auto& [key, count] : object_counts_) {
    writer.add_sample(count, {format_label("crd", key[0]), format_label("from", key[1]),
                              format_label("to", key[2])});
  }
  writer.add_family("failed_reviews_total", "counter", "Reviews whose response was Failure.");
  for (const auto& [key, count] : failure_counts_) {
    writer.add_sample(count, {format_label("crd", key[0]), format_label("reason", key[1])});
  }
  writer.add_family("failed_expressions_total", "counter", "Expressions that returned no value.");
  for (const auto& [crd, count] : failed_expression_counts_)
    writer.add_sample(count, {format_label("crd", crd)});
  writer.add_family("review_duration_seconds", "histogram",
                    "From a review's first byte to its response.");
  std::size_t review_count = 0;
  for (std::size_t i = 0; i < bucket_counts_.size(); ++i) {
    const std::string bound =
        i < kBucketBounds.size() ? fmt::to_string(kBucketBounds.at(i)) : "+Inf";
    writer.add_sample(review_count += bucket_counts_.at(i), {format_label("le", bound)}, "_bucket");
  }
  writer.add_sample(total_seconds_, {}, "_sum");
  writer.add_sample(review_count, {}, "_count");
}

}  // namespace crdsmith::webhook
