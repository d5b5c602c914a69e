#include "compat/finding.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <utility>

namespace crdsmith::compat {

std::string_view get_class_name(FindingClass kind) {
  return std::array{"rejects", "prunes", "changes", "ownership", "api", "unknown"}.at(
      std::to_underlying(kind));
}

void Finding::count_affected_object(const Value& object, const std::string& name) {
  constexpr std::size_t kMaxNameCount = 1000;
  if (!object_count) object_count = 0;
  if (affects && !affects(object)) return;
  if (++*object_count <= kMaxNameCount) objects.push_back(name);
}

void set_finding_versions(std::span<Finding> findings, k8s::KubernetesVersionRange group,
                          k8s::KubernetesVersionRange range) {
  if (range.first == range.last) return;
  for (Finding& finding : findings) finding.kubernetes_versions = group.get_versions();
}

void merge_version_findings(std::vector<Finding>& findings) {
  const auto make_key = [](const Finding& finding) {
    return std::tuple(finding.crd, finding.version, finding.path, finding.kind, finding.message,
                      finding.is_harmless, finding.object_count, finding.objects);
  };
  std::multimap<decltype(make_key(Finding())), std::size_t> indexes;
  std::vector<Finding> merged;
  for (Finding& finding : findings) {
    auto key = make_key(finding);
    auto& versions = finding.kubernetes_versions;
    // One release can have two findings with the same key, which remain separate.
    const auto [first, last] = indexes.equal_range(key);
    const auto match = std::find_if(first, last, [&](const auto& entry) {
      const auto& older_versions = merged[entry.second].kubernetes_versions;
      return !versions.empty() && !older_versions.empty() &&
             older_versions.back() < versions.front();
    });
    if (match == last) {
      indexes.emplace(std::move(key), merged.size());
      merged.push_back(std::move(finding));
    } else {
      versions.insert_range(versions.begin(), merged[match->second].kubernetes_versions);
      merged[match->second] = std::move(finding);
    }
  }
  findings = std::move(merged);
}

}  // namespace crdsmith::compat
