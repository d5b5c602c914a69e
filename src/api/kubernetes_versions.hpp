#pragma once

#include <string>

#include "k8s/kubernetes_version.hpp"

namespace crdsmith {

// Parses `text`, the member `kubernetes_version` of an options struct. An empty `text` selects the
// newest release.
inline Result<k8s::KubernetesVersionRange> parse_version_option(const std::string& text) {
  if (text.empty()) return k8s::KubernetesVersionRange();
  Result<k8s::KubernetesVersionRange> range = k8s::parse_version_range(text);
  if (!range) range.error().message.insert(0, "kubernetes_version: ");
  return range;
}

}  // namespace crdsmith
