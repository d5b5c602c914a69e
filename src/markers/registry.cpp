#include "markers/registry.hpp"

#include <algorithm>
#include <array>

namespace crdsmith::markers {
namespace {

// The prefixes of the markers of other tools, and of each generator but the CRD generator.
constexpr auto kNonCrdPrefixes = std::to_array<std::string_view>(
    {"groupGoName", "k8s:deepcopy-gen", "kubebuilder:ac:", "kubebuilder:docs-gen",
     "kubebuilder:object", "kubebuilder:rbac", "kubebuilder:scaffold", "kubebuilder:webhook"});

}  // namespace

void Registry::add_definition(MarkerDefinition definition) {
  std::string name = definition.name;
  definitions_.emplace(std::move(name), std::move(definition));
}

void Registry::add_package_keywords(const std::vector<std::string>& keywords) {
  for (const std::string& keyword : keywords) {
    if (!std::ranges::contains(package_keywords_, keyword)) package_keywords_.push_back(keyword);
  }
}

const MarkerDefinition* Registry::find_definition(std::string_view text) const {
  const auto [full_name, name_prefix] = get_candidate_names(text);
  for (const std::string_view name : {full_name, name_prefix}) {
    if (const auto found = definitions_.find(name); found != definitions_.end())
      return &found->second;
  }
  return nullptr;
}

bool Registry::is_ignored(std::string_view text) const {
  return std::ranges::any_of(kNonCrdPrefixes, [&](std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    const auto next = definitions_.lower_bound(prefix);
    return next == definitions_.end() || !next->first.starts_with(prefix);
  });
}

bool Registry::is_in_reserved_namespace(std::string_view text) const {
  return !reserved_prefix_.empty() && text.starts_with(reserved_prefix_);
}

bool is_non_crd_marker(std::string_view name) {
  return std::ranges::any_of(kNonCrdPrefixes,
                             [&](std::string_view prefix) { return name.starts_with(prefix); });
}

}  // namespace crdsmith::markers
