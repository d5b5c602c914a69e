#include "rollout/apply/deployment.hpp"

#include <fmt/format.h>

#include "base/option_name.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

// Returns an empty string once the Deployment has rolled out.
std::string describe_pending_rollout(const Value& deployment) {
  const auto get_count = [&](const char* field) {
    const Value& number = deployment["status"][field];
    return number.is_null() ? 0 : number.integer();
  };
  const auto expected = deployment["spec"]["replicas"].integer();
  if (expected == 0) return "it has no replicas";
  if (get_count("observedGeneration") < deployment["metadata"]["generation"].integer()) {
    return "its rollout has not begun";
  }
  if (get_count("replicas") > get_count("updatedReplicas")) return "old pods still serve";
  if (get_count("availableReplicas") >= expected) return {};
  return fmt::format("{} of {} pods are available", get_count("availableReplicas"), expected);
}

}  // namespace

Result<> wait_for_deployment(RolloutContext& context, const std::string& name) {
  const std::vector<std::string> parts = split_nonempty_parts(name, '/');
  const std::string path =
      client::Resource{"apps/v1", "deployments"}.format_path(parts.front(), parts.back());
  for (Wait wait(context, name, "the Deployment", context.options.timeout);;) {
    const client::ApiResponse reply = TRY(context.client.send_request({.path = path}));
    if (!reply.is_ok() && reply.status_code != client::ApiResponse::kNotFound) {
      return classify_forbidden_error(reply.to_error().error());
    }
    const std::string pending =
        reply.is_ok() ? describe_pending_rollout(reply.body) : "it does not exist";
    if (pending.empty()) return {};
    wait.set_reason("the Deployment: " + pending);
    if (!wait.sleep_before_retry()) {
      return make_incomplete_error(
          fmt::format("the Deployment {} has not rolled out after {}: {}", name,
                      format_duration(context.options.timeout), pending),
          fmt::format("see its pods' logs, or raise {}; no CRD was changed",
                      format_option("timeout")));
    }
  }
}

Result<> check_deployment_access(RolloutContext& context, const std::string& name) {
  const std::vector<std::string> parts = split_nonempty_parts(name, '/');
  return context.access_reviewer.require_verbs({"get"}, {.group = "apps",
                                                         .resource = "deployments",
                                                         .name_space = parts.front(),
                                                         .name = parts.back()});
}

}  // namespace crdsmith::rollout
