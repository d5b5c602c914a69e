#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/thread_pool.hpp"
#include "compat/check.hpp"
#include "compat/diff/installation.hpp"
#include "compat/rejected_objects.hpp"
#include "k8s/object_meta.hpp"
#include "operations/check.hpp"
#include "registry/crd_change.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/preflight/affected_objects.hpp"
#include "validation/version_groups.hpp"

namespace crdsmith::operations {
namespace {

// Sorted by CRD name.
using SortedFindings = std::vector<compat::Finding>;

std::span<compat::Finding> get_crd_findings(SortedFindings& findings, const std::string& crd_name) {
  return std::ranges::equal_range(findings, crd_name, {}, &compat::Finding::crd);
}

void merge_findings(SortedFindings& findings, std::vector<compat::Finding> new_findings) {
  findings.append_range(new_findings | std::views::as_rvalue);
  std::ranges::stable_sort(findings, {}, &compat::Finding::crd);
}

struct CrdPairing {
  std::vector<registry::CrdChange> changes;
  std::vector<schema::Manifest> removed_crds;
};

Result<CrdPairing> pair_crds_by_name(std::span<const schema::Manifest> old_crds,
                                     std::span<const schema::Manifest> new_crds,
                                     const rules::RuleFiles& rules) {
  std::map<std::string_view, const schema::Crd*> new_crds_by_name;
  for (const schema::Manifest& manifest : new_crds)
    new_crds_by_name[manifest.crd.get_name()] = &manifest.crd;
  CrdPairing pairing;
  for (const schema::Manifest& manifest : old_crds) {
    if (const schema::Crd* new_crd = new_crds_by_name[manifest.crd.get_name()]) {
      registry::CrdChange& change = pairing.changes.emplace_back(manifest.crd, *new_crd);
      TRY(change.load_conversion_steps(rules.find(new_crd->get_name())));
    } else {
      pairing.removed_crds.push_back(manifest);
    }
  }
  return pairing;
}

// Checks `change` once for each group of equivalent releases. If `adds_candidates` is true, also
// returns candidate findings for the objects that the new CRD rejects and that match no other
// finding.
std::vector<compat::Finding> find_change_findings(const registry::CrdChange& change,
                                                  k8s::KubernetesVersionRange kubernetes_versions,
                                                  bool adds_candidates) {
  const std::array crds = {change.get_old_crd(), change.get_new_crd()};
  std::vector<compat::Finding> findings;
  for (const k8s::KubernetesVersionRange group :
       validation::group_equivalent_versions(kubernetes_versions, crds)) {
    std::vector<compat::Finding> found = change.find_breaking_changes(group.last);
    if (adds_candidates) {
      found.append_range(compat::make_rejection_findings(
          crds[0], crds[1], found, std::bind_front(&registry::CrdChange::convert_object, change),
          group.last));
    }
    compat::set_finding_versions(found, group, kubernetes_versions);
    findings.append_range(found | std::views::as_rvalue);
  }
  return findings;
}

std::vector<compat::Finding> find_all_breaking_changes(
    const CrdPairing& pairing, k8s::KubernetesVersionRange kubernetes_versions,
    bool adds_candidates) {
  std::vector<std::vector<compat::Finding>> findings_by_change(pairing.changes.size());
  for_each_index(pairing.changes.size(), get_core_count(), [&](std::size_t index) {
    findings_by_change[index] =
        find_change_findings(pairing.changes[index], kubernetes_versions, adds_candidates);
  });
  std::vector<compat::Finding> findings = compat::check_crd_changes(pairing.removed_crds, {});
  compat::set_finding_versions(findings, kubernetes_versions, kubernetes_versions);
  for (std::vector<compat::Finding>& change_findings : findings_by_change)
    findings.append_range(change_findings | std::views::as_rvalue);
  return findings;
}

// Among the findings of class Rejects, only the candidates from `find_change_findings` have a null
// `witness`.
bool is_unconfirmed_candidate(const compat::Finding& finding) {
  return finding.kind == compat::FindingClass::Rejects && finding.witness.is_null() &&
         finding.object_count.value_or(0) == 0;
}

Result<> count_listed_objects(const ObjectSources& objects,
                              std::span<const schema::Manifest> old_crds,
                              std::span<const schema::Manifest> new_crds,
                              SortedFindings& findings) {
  // The key is the apiVersion and the kind.
  std::map<std::pair<std::string, std::string>, std::span<compat::Finding>> findings_by_type;
  for (const std::span<const schema::Manifest> crds : {old_crds, new_crds}) {
    for (const schema::Manifest& manifest : crds) {
      for (const std::string& version : manifest.crd.get_version_names()) {
        findings_by_type.try_emplace(
            {manifest.crd.get_api_version(version), manifest.crd.get_kind()},
            get_crd_findings(findings, manifest.crd.get_name()));
      }
    }
  }
  for (compat::Finding& finding : findings) finding.object_count = finding.object_count.value_or(0);
  return objects.for_each_object([&](const std::string& file, const Value& object) {
    const auto type = findings_by_type.find({object["apiVersion"].text(), object["kind"].text()});
    if (type == findings_by_type.end() || type->second.empty()) return;
    std::string name = k8s::format_object_name(object);
    if (!file.empty()) name += " at " + format_location(file, object.position());
    const std::string version = k8s::get_version(object);
    for (compat::Finding& finding : type->second) {
      if (finding.version.empty() || finding.version == version)
        finding.count_affected_object(object, name);
    }
  });
}

Result<> count_cluster_objects(client::ApiClient& client, std::span<const schema::Manifest> crds,
                               SortedFindings& findings) {
  const std::vector<std::string> installed_names = TRY(rollout::list_crd_names(client));
  for (const schema::Manifest& manifest : crds) {
    const std::string& name = manifest.crd.get_name();
    const std::span<compat::Finding> crd_findings = get_crd_findings(findings, name);
    if (crd_findings.empty() || !std::ranges::contains(installed_names, name)) continue;
    TRY(rollout::count_affected_objects(client, TRY(rollout::get_crd(client, name)), crd_findings));
  }
  return {};
}

}  // namespace

Result<std::vector<compat::Finding>> compare_crds(std::span<const schema::Manifest> old_crds,
                                                  std::span<const schema::Manifest> new_crds,
                                                  const rules::RuleFiles& rules,
                                                  const ObjectSources& objects,
                                                  k8s::KubernetesVersionRange kubernetes_versions) {
  SortedFindings findings =
      TRY(compat::check_installation(old_crds, new_crds, kubernetes_versions));
  const CrdPairing pairing = TRY(pair_crds_by_name(old_crds, new_crds, rules));
  const bool counts_objects = objects.for_each_object || objects.client != nullptr;
  merge_findings(findings, find_all_breaking_changes(pairing, kubernetes_versions, counts_objects));
  if (objects.for_each_object) TRY(count_listed_objects(objects, old_crds, new_crds, findings));
  if (objects.client != nullptr) TRY(count_cluster_objects(*objects.client, old_crds, findings));
  std::erase_if(findings, is_unconfirmed_candidate);
  if (kubernetes_versions.first != kubernetes_versions.last)
    compat::merge_version_findings(findings);
  return findings;
}

}  // namespace crdsmith::operations
