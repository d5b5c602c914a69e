#include "validation/version_groups.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::validation {
namespace {

using k8s::Change;

// `collect_relevant_changes` handles the changes up to this release. Each later release forms a
// separate group.
constexpr k8s::KubernetesVersion kLastGroupedVersion{38};

// Adds to `changes` the changes that can affect the non-CEL validation of `node` or of a nested
// schema. A property whose name equals a keyword causes only a redundant change to be added.
void collect_relevant_changes(const Value& node, std::set<Change>& changes) {
  for (const Value& item : node.items()) collect_relevant_changes(item, changes);
  for (const auto& [key, value] : node.members()) {
    collect_relevant_changes(value, changes);
    if (key == "subresources" && value["status"].is_map()) changes.insert(Change::StatusRatcheting);
    if (key == "multipleOf" || key == "x-kubernetes-int-or-string")
      changes.insert(Change::MultipleOfRounding);
    if (key == "type" && (value.text() == "integer" || value.text() == "number"))
      changes.insert({Change::NumericFormats, Change::MultipleOfRounding});
    if (key != "format") continue;
    changes.insert(Change::NumericFormats);
    const std::string format = replace_all(value.text(), "-", "");
    if (format.starts_with("k8s")) changes.insert(Change::NameFormats);
    if (format == "email") changes.insert(Change::EmailDomainLiterals);
    if (format == "mac") changes.insert(Change::MacWithoutSeparators);
    if (format == "uri") changes.insert({Change::UrlIpLiterals, Change::StrictUrlHosts});
  }
}

bool contains_rule_list(const Value& node) {
  return std::ranges::any_of(node.items(), contains_rule_list) ||
         std::ranges::any_of(node.members(), [](const Member& member) {
           return member.key == "x-kubernetes-validations" || contains_rule_list(member.value);
         });
}

}  // namespace

std::vector<k8s::KubernetesVersionRange> group_equivalent_versions(
    k8s::KubernetesVersionRange range, std::span<const schema::Crd> crds) {
  if (range.first == range.last) return {range};
  // Every release changes the results or the run-time costs of some CEL functions.
  const bool has_rules = std::ranges::any_of(crds, has_validation_rules);
  std::set<Change> changes;
  for (const schema::Crd& crd : crds) collect_relevant_changes(crd.get_spec()["versions"], changes);
  std::vector<k8s::KubernetesVersionRange> groups;
  for (const k8s::KubernetesVersion version : range.get_versions()) {
    if (groups.empty() || has_rules || version > kLastGroupedVersion ||
        std::ranges::contains(changes, version, k8s::get_first_version))
      groups.push_back({version, version});
    groups.back().last = version;
  }
  return groups;
}

bool has_validation_rules(const schema::Crd& crd) {
  return contains_rule_list(crd.get_spec()["versions"]);
}

}  // namespace crdsmith::validation
