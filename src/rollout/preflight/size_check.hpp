#pragma once

#include <cstddef>

#include "rollout/preflight/preflight_check.hpp"

namespace crdsmith::rollout {

// Finds objects that will exceed etcd's request size limit, which a dry run does not check. If an
// object is within the limit only without its managedFields, the API server drops managedFields and
// returns HTTP 200.
class SizeCheck : public PreflightCheck {
 public:
  // `schema` supplies the defaults that a write adds. `checks_unwritten` also covers the next write
  // of an object that the run does not write.
  SizeCheck(schema::Schema schema, std::size_t max_bytes, bool checks_unwritten)
      : schema_(std::move(schema)), max_bytes_(max_bytes), checks_unwritten_(checks_unwritten) {}

  Result<ErrorResponse> check_object(ObjectReview& review) override;

 private:
  schema::Schema schema_;
  std::size_t max_bytes_;
  bool checks_unwritten_;
};

// Returns the size of the request that stores `object` in etcd, rounded up.
std::size_t estimate_request_size(const Value& object);

}  // namespace crdsmith::rollout
