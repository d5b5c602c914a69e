#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

namespace crdsmith::k8s {

// A minor release of Kubernetes 1.
struct KubernetesVersion {
  int minor = 0;

  std::string to_string() const { return "1." + std::to_string(minor); }
  auto operator<=>(const KubernetesVersion&) const = default;
};

// The oldest and the newest release whose API server behavior offline validation reproduces.
inline constexpr KubernetesVersion kOldestVersion{30};
inline constexpr KubernetesVersion kNewestVersion{38};

// The releases from `first` to `last`, inclusive.
struct KubernetesVersionRange {
  KubernetesVersion first = kNewestVersion;
  KubernetesVersion last = kNewestVersion;

  bool contains(KubernetesVersion version) const { return first <= version && version <= last; }
  // Returns the releases in ascending order.
  std::vector<KubernetesVersion> get_versions() const;
  // Returns "1.33-1.38", or "1.38" for a single release.
  std::string to_string() const;
  bool operator==(const KubernetesVersionRange&) const = default;
};

inline constexpr KubernetesVersionRange kSupportedVersions{kOldestVersion, kNewestVersion};

// Parses "1.34", "v1.34.3" or a server's gitVersion, such as "v1.34.3-eks-1a2b". The result may be
// outside kSupportedVersions.
Result<KubernetesVersion> parse_kubernetes_version(std::string_view text);

// Parses a single release, or a hyphen-separated range such as "1.33-1.38". Returns an error if the
// range is empty or is not within kSupportedVersions.
Result<KubernetesVersionRange> parse_version_range(std::string_view text);

// Formats `versions`, which must be in ascending order, as ranges: "1.30-1.32, 1.35".
std::string format_versions(std::span<const KubernetesVersion> versions);

}  // namespace crdsmith::k8s
