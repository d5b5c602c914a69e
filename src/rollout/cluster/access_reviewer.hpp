#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "client/api_client.hpp"

namespace crdsmith::rollout {

// The attributes of a request, for RBAC authorization. An empty `name_space` or `name` means all.
struct Permission {
  std::string verb;
  std::string group;
  std::string resource;
  std::string name_space;
  std::string name;

  auto operator<=>(const Permission&) const = default;
};

// Checks permissions with SelfSubjectAccessReviews. Queries the widest scope first and caches the
// results, so a user with cluster-wide permissions needs only one request. Thread-safe.
class AccessReviewer {
 public:
  explicit AccessReviewer(client::ApiClient& client) : client_(client) {}

  // Returns a Refused error that lists each of `verbs` that is not allowed on `target`.
  // `target.verb` is ignored.
  Result<> require_verbs(const std::vector<std::string>& verbs, Permission target);

 private:
  Result<bool> is_allowed(const Permission& permission);
  Result<bool> review_access(const Permission& permission);

  client::ApiClient& client_;
  std::mutex mutex_;
  std::map<Permission, bool> answers_;
};

// Converts `error` to a Refused error if its HTTP status is 403. The server's message names the
// permission.
std::unexpected<Error> classify_forbidden_error(Error error);

}  // namespace crdsmith::rollout
