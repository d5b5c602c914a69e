#include "k8s/kubernetes_version.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/text.hpp"

namespace crdsmith::k8s {
namespace {

std::string format_version_hint() {
  return fmt::format("use a release from {0} to {1}, or a range such as {0}-{1}",
                     kOldestVersion.to_string(), kNewestVersion.to_string());
}

Result<KubernetesVersion> parse_supported_version(std::string_view text) {
  const KubernetesVersion version = TRY(parse_kubernetes_version(text));
  if (kSupportedVersions.contains(version)) return version;
  return make_bad_input_error(fmt::format("Kubernetes {} is not supported", version.to_string()),
                              format_version_hint());
}

}  // namespace

std::vector<KubernetesVersion> KubernetesVersionRange::get_versions() const {
  std::vector<KubernetesVersion> versions;
  for (KubernetesVersion version = first; version <= last; ++version.minor)
    versions.push_back(version);
  return versions;
}

std::string KubernetesVersionRange::to_string() const {
  return first == last ? first.to_string() : first.to_string() + "-" + last.to_string();
}

Result<KubernetesVersion> parse_kubernetes_version(std::string_view text) {
  static const RE2 kSyntax(R"(v?1\.(\d{1,4})(?:\+|\.\d+(?:[-+][\w.+-]+)?)?)");
  KubernetesVersion version;
  if (RE2::FullMatch(text, kSyntax, &version.minor)) return version;
  return make_bad_input_error(fmt::format("\"{}\" is not a Kubernetes version", text),
                              format_version_hint());
}

Result<KubernetesVersionRange> parse_version_range(std::string_view text) {
  // A hyphen that is not followed by a version starts the suffix of a gitVersion.
  static const RE2 kSyntax(R"((v?1\.[\d.]+)-(v?1\..*))");
  std::string first(text);
  std::string last(text);
  RE2::FullMatch(text, kSyntax, &first, &last);
  const KubernetesVersionRange range{TRY(parse_supported_version(first)),
                                     TRY(parse_supported_version(last))};
  if (range.first <= range.last) return range;
  return make_bad_input_error(fmt::format("the range of Kubernetes versions {} is empty", text),
                              "put the older release first");
}

std::string format_versions(std::span<const KubernetesVersion> versions) {
  std::vector<std::string> ranges;
  for (std::size_t index = 0; index < versions.size();) {
    KubernetesVersionRange range{versions[index], versions[index]};
    for (++index; index < versions.size() && versions[index].minor == range.last.minor + 1; ++index)

      range.last = versions[index];
    ranges.push_back(range.to_string());
  }
  return join_strings(ranges);
}

}  // namespace crdsmith::k8s
