#pragma once

#include "rollout/preflight/preflight_check.hpp"

namespace crdsmith::rollout {

// Returns a Refused error unless the user has permission to read and update each object that the
// run writes or dry-runs.
class PermissionCheck : public PreflightCheck {
 public:
  PermissionCheck(AccessReviewer& reviewer, schema::Crd crd, bool checks_unwritten)
      : reviewer_(reviewer), crd_(std::move(crd)), checks_unwritten_(checks_unwritten) {}

  Result<ErrorResponse> check_object(ObjectReview& review) override {
    if (!review.will_write && !checks_unwritten_) return std::nullopt;
    const Value& metadata = review.snapshot.object["metadata"];
    TRY(reviewer_.require_verbs({"get", "update"}, {.group = crd_.get_group(),
                                                    .resource = crd_.get_plural(),
                                                    .name_space = metadata["namespace"].text(),
                                                    .name = metadata["name"].text()}));
    return std::nullopt;
  }

 private:
  AccessReviewer& reviewer_;
  schema::Crd crd_;
  bool checks_unwritten_;
};

}  // namespace crdsmith::rollout
