#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>

#include "rollout/preflight/preflight_check.hpp"

namespace crdsmith::rollout {

// Writes individual objects, and checks each response for data loss that the preflight checks did
// not predict. The concurrency limit starts at 1 and increases by 1 after each successful write, so
// mutating admission that the preflight checks did not detect modifies only one object before the
// migration stops. Thread-safe.
class ObjectWriter {
 public:
  ObjectWriter(RolloutContext& context, schema::Crd crd)
      : context_(context), crd_(std::move(crd)) {}

  struct Outcome {
    bool is_written = false;
    std::uint64_t final_revision = 0;  // Zero unless the object is fully migrated.
    ErrorResponse error_response;
  };

  // Sends `rewrite`, and adds the losses that the user accepts to `review`. An error means that the
  // migration must stop.
  Result<Outcome> write_object(const Rewrite& rewrite, ObjectReview& review);

 private:
  Result<Outcome> send_writes(const Rewrite& rewrite, ObjectReview& review) const;
  Result<client::ApiResponse> send_update(const Rewrite& rewrite,
                                          const fieldpath::ManagedFields& entries) const;
  Result<> handle_unexpected_losses(const std::vector<Finding>& losses, const Value& original,
                                    ObjectReview& review) const;

  RolloutContext& context_;
  const schema::Crd crd_;
  std::mutex mutex_;
  std::condition_variable slot_released_;
  std::size_t free_slot_count_ = 1;
  Result<> first_error_;
};

}  // namespace crdsmith::rollout
