#pragma once

#include <string_view>

#include "k8s/kubernetes_version.hpp"

namespace crdsmith::formats {

// Returns true if Go's net/mail parses `text` as exactly one address, with an optional display name
// or group.
bool is_email(std::string_view text, k8s::KubernetesVersion kubernetes_version);

}  // namespace crdsmith::formats
