#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "client/pager.hpp"
#include "rollout/cluster/snapshot.hpp"
#include "rollout/context.hpp"

namespace crdsmith::rollout {

// The server's reply, if it rejected a request.
using ErrorResponse = std::optional<client::ApiResponse>;

// Reads the objects of one CRD through its working version and through `other_versions`.
class ObjectReader {
 public:
  ObjectReader(RolloutContext& context, schema::Crd crd,
               std::vector<std::string> other_versions = {});

  // Calls `visit` concurrently for every object, until a call fails. A snapshot omits the versions
  // that were not listed at its revision, and all other versions if `detail` is MetadataOnly.
  // Returns the etcd revision at which the list started.
  Result<std::uint64_t> for_each(client::ListDetail detail, const std::string& activity,
                                 const std::function<Result<>(Snapshot)>& visit) const;

  using Attempt = std::function<Result<ErrorResponse>(const Snapshot&)>;

  // Calls `attempt` with a complete snapshot, and again with a new one after each conflict. Returns
  // a failure finding if the object still exists and the server rejected a request.
  Result<std::optional<Finding>> retry_on_conflict(Snapshot snapshot, const Attempt& attempt) const;

  // Returns the current revision of etcd.
  Result<std::uint64_t> get_current_revision() const;

 private:
  Result<std::vector<Snapshot>> read_page(client::Pager& pager, client::ListDetail detail) const;
  bool is_complete(const Snapshot& snapshot) const;
  Result<ErrorResponse> refresh_snapshot(const Value& identity, Snapshot& snapshot) const;

  RolloutContext& context_;
  schema::Crd crd_;
  client::Resource resource_;
  std::vector<std::string> other_versions_;
};

// Returns std::nullopt if `reply` indicates that `object`, of `group`, was deleted.
std::optional<Finding> to_failure_finding(const client::ApiResponse& reply, std::string_view group,
                                          const Value& object);

// Returns a request that replaces `object` with `body`, through the object's apiVersion.
client::Request build_update_request(const schema::Crd& crd, const Value& object, std::string body);

}  // namespace crdsmith::rollout
