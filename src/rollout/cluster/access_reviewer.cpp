#include "rollout/cluster/access_reviewer.hpp"

#include <fmt/format.h>

#include "encoding/json/json.hpp"

namespace crdsmith::rollout {
namespace {

constexpr const char* kGrantHint = "grant that permission, then run again";

}  // namespace

Result<> AccessReviewer::require_verbs(const std::vector<std::string>& verbs, Permission target) {
  std::vector<std::string> missing;
  for (const std::string& verb : verbs) {
    target.verb = verb;
    if (!TRY(is_allowed(target))) missing.push_back(verb);
  }
  if (missing.empty()) return {};
  return make_refused_error(
      fmt::format(
          R"(a permission is missing: the user cannot {} resource "{}" in API group "{}"{})",
          join_strings(missing, " or "), target.resource, target.group,
          target.name_space.empty() ? "" : " in namespace " + target.name_space),
      kGrantHint);
}

Result<bool> AccessReviewer::is_allowed(const Permission& permission) {
  const auto& [verb, group, resource, name_space, name] = permission;
  const std::scoped_lock lock(mutex_);
  for (const Permission& scope : {Permission{"*", "*", "*"}, Permission{verb, group, resource},
                                  Permission{verb, group, resource, name_space}, permission}) {
    if (!answers_.contains(scope)) answers_.emplace(scope, TRY(review_access(scope)));
    if (answers_.at(scope)) return true;
  }
  return false;
}

Result<bool> AccessReviewer::review_access(const Permission& permission) {
  Value review =
      Value::map({{"apiVersion", "authorization.k8s.io/v1"}, {"kind", "SelfSubjectAccessReview"}});
  review.ensure("spec").ensure("resourceAttributes") =
      Value::map({{"verb", permission.verb},
                  {"group", permission.group},
                  {"resource", permission.resource},
                  {"namespace", permission.name_space},
                  {"name", permission.name}});
  // A SelfSubjectAccessReview is not persisted. With dryRun, an audit log shows that too.
  const client::ApiResponse reply =
      TRY(client_.send_request({.method = "POST",
                                .path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
                                .query = {{"dryRun", "All"}},
                                .body = to_json(review)}));
  if (!reply.is_ok()) return classify_forbidden_error(reply.to_error().error());
  return reply.body["status"]["allowed"].is_true();
}

std::unexpected<Error> classify_forbidden_error(Error error) {
  if (error.http_status != client::ApiResponse::kForbidden)
    return std::unexpected(std::move(error));
  return make_refused_error(std::move(error.message), kGrantHint);
}

}  // namespace crdsmith::rollout
