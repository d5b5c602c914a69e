#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "rollout/preflight/preflight_check.hpp"
#include "rollout/preflight/sampler.hpp"

namespace crdsmith::rollout {

// Sends objects as dry-run updates, to detect admission denials, and data loss in admission or a
// conversion webhook.
class AdmissionCheck : public PreflightCheck {
 public:
  enum class Body : std::uint8_t {
    Unchanged,  // The server does not have the new CRD yet, so the object is sent as it was read.
    Trial,      // The converted object. The server prunes the reply to the old storage version.
    Rewrite,    // The update that the migration will send.
  };

  struct Options {
    Body body = Body::Rewrite;
    // If false, only a sample is checked, until a dry run fails or changes an object.
    bool checks_all = false;
    // Objects that are in these versions are also converted to the storage version and back.
    std::vector<std::string> round_trip_versions;
    bool checks_unwritten_round_trips = false;
  };

  AdmissionCheck(RolloutContext& context, schema::Crd crd, Options options);

  std::vector<std::string> get_required_versions() const override {
    return options_.round_trip_versions;
  }
  Result<ErrorResponse> check_object(ObjectReview& review) override;

  // Returns whether the API server denied or mutated an object, in which case all objects must be
  // checked instead of a sample.
  bool has_found_problem() const { return has_found_problem_; }

 private:
  Result<ErrorResponse> check_round_trips(ObjectReview& review) const;
  Result<ErrorResponse> check_update(ObjectReview& review) const;
  Result<client::ApiResponse> send_dry_run(const Value& object, std::string body) const;
  ErrorResponse record_rejection(client::ApiResponse reply, ObjectReview& review) const;

  RolloutContext& context_;
  const schema::Crd crd_;
  const Options options_;
  std::map<std::string, schema::Schema> round_trip_schemas_;
  Sampler sampler_;
  std::atomic<bool> has_found_problem_ = false;
};

}  // namespace crdsmith::rollout
