#pragma once

#include <functional>
#include <string>

#include "client/api_client.hpp"
#include "k8s/kubernetes_version.hpp"

namespace crdsmith::rollout {

// The subject of the notes of `get_server_version`, for an Observer.
inline constexpr const char* kClusterSubject = "cluster";

// Returns the release that the API server runs or emulates. Falls back to the nearest supported
// release if that release is unsupported, or to the newest supported release if the server reports
// none. Calls `on_note` for either fallback.
Result<k8s::KubernetesVersion> get_server_version(
    client::ApiClient& client, const std::function<void(const std::string&)>& on_note);

}  // namespace crdsmith::rollout
