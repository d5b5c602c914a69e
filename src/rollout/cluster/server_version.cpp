#include "rollout/cluster/server_version.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::rollout {
namespace {

// `info` is the body of /version.
std::optional<k8s::KubernetesVersion> parse_version_info(const Value& info) {
  for (const std::string& text :
       {info["emulationMajor"].text() + "." + info["emulationMinor"].text(),
        info["major"].text() + "." + info["minor"].text(), info["gitVersion"].text()}) {
    if (const auto version = k8s::parse_kubernetes_version(text)) return *version;
  }
  return std::nullopt;
}

}  // namespace

Result<k8s::KubernetesVersion> get_server_version(
    client::ApiClient& client, const std::function<void(const std::string&)>& on_note) {
  const client::ApiResponse reply = TRY(client.send_request({.path = "/version"}));
  // A proxy or a hardened cluster may hide this endpoint.
  const bool is_hidden = reply.status_code == client::ApiResponse::kForbidden ||
                         reply.status_code == client::ApiResponse::kNotFound;
  if (!reply.is_ok() && !is_hidden) return reply.to_error();
  const std::optional<k8s::KubernetesVersion> actual = parse_version_info(reply.body);
  if (!actual) {
    on_note(
        fmt::format("the server does not report its release at /version; assuming Kubernetes {}",
                    k8s::kNewestVersion.to_string()));
    return k8s::kNewestVersion;
  }
  const k8s::KubernetesVersion nearest =
      std::clamp(*actual, k8s::kOldestVersion, k8s::kNewestVersion);
  if (nearest != *actual) {
    on_note(fmt::format(
        "the cluster runs Kubernetes {}; validating as {}, the nearest supported release",
        actual->to_string(), nearest.to_string()));
  }
  return nearest;
}

}  // namespace crdsmith::rollout
