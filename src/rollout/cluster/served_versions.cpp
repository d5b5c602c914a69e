#include "rollout/cluster/served_versions.hpp"

#include <fmt/format.h>

#include <optional>

#include "rollout/cluster/live_crds.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

constexpr Duration kServingTimeout = std::chrono::minutes(1);

// Any other 404 names the missing object, or the admission webhook that returned that status.
bool is_unknown_version_response(const client::ApiResponse& reply) {
  return reply.status_code == client::ApiResponse::kNotFound &&
         reply.body["details"]["name"].text().empty() &&
         !reply.get_message().contains("denied the request");
}

}  // namespace

Result<client::ApiResponse> send_versioned_request(RolloutContext& context, const schema::Crd& crd,
                                                   const std::string& version,
                                                   const client::Request& request) {
  for (std::optional<Wait> wait;;) {
    client::ApiResponse reply = TRY(context.client.send_request(request));
    if (!is_unknown_version_response(reply)) return reply;
    if (!TRY(get_crd(context.client, crd.get_name())).is_served(version)) {
      return make_concurrent_change_error();
    }
    if (!wait)
      wait.emplace(context, crd.get_name(), "the server to serve " + version, kServingTimeout);
    if (!wait->sleep_before_retry()) {
      return make_incomplete_error(fmt::format("the server has not begun to serve {}", version),
                                   "check the API server's health, then run again");
    }
  }
}

// No object can have this name, so the request needs neither a list nor a conversion.
Result<> wait_for_version(RolloutContext& context, const schema::Crd& crd,
                          const std::string& version) {
  const std::string path =
      get_object_resource(crd, version).format_path(crd.is_namespaced() ? "default" : "", "-");
  TRY(send_versioned_request(context, crd, version, {.path = path}));
  return {};
}

Result<> wait_for_new_versions(RolloutContext& context, const schema::Crd& previous,
                               const schema::Crd& crd) {
  if (!is_established(crd)) return {};
  for (const std::string& version : crd.get_served_versions()) {
    if (!previous.is_served(version)) TRY(wait_for_version(context, crd, version));
  }
  return {};
}

}  // namespace crdsmith::rollout
