#include "registry/crd_registry.hpp"

#include <fmt/format.h>

#include <ranges>

#include "registry/crd_errors.hpp"

namespace crdsmith::registry {

void CrdRegistry::add_source(std::vector<IndexedCrd> crds) {
  for (IndexedCrd& crd : crds) {
    const auto [entry, is_new] = groups_[crd.group].entries.try_emplace(crd.kind, *rules_);
    if (is_new) source_entries_.push_back(&entry->second);
    entry->second.add_definition(source_count_, std::move(crd));
  }
  ++source_count_;
}

void CrdRegistry::add_cluster_group(const std::string& group, FetchCrds fetch_crds) {
  groups_[group].fetch_crds = std::move(fetch_crds);
}

Result<> CrdRegistry::add_cluster_crds(const ApiGroup& group) const {
  if (!group.fetch_crds) return {};
  for (Value& crd : TRY(group.fetch_crds())) {
    // If two CRDs request one kind, the API server accepts it only for the first.
    const std::string kind = crd["status"]["acceptedNames"]["kind"].text();
    if (kind.empty()) continue;
    if (const auto [entry, is_new] = group.entries.try_emplace(kind, *rules_); is_new)
      entry->second.add_definition(0, index_crd(schema::Crd(std::move(crd)), ""));
  }
  return {};
}

Result<const CrdRegistry::EntriesByKind*> CrdRegistry::find_group_entries(
    std::string_view group) const {
  const auto found = groups_.find(group);
  // A CRD without spec.group does not define a kind of the core group.
  if (found == groups_.end() || group.empty()) return nullptr;
  TRY(found->second.fetch_result.get([&] { return add_cluster_crds(found->second); }));
  return &found->second.entries;
}

Result<std::vector<schema::Manifest>> CrdRegistry::list_manifests() const {
  std::vector<schema::Manifest> manifests;
  for (const CrdEntry* entry : source_entries_)
    manifests.append_range(TRY(entry->list_manifests()));
  return manifests;
}

bool CrdRegistry::has_kind(const k8s::GroupVersionKind& type) const {
  const EntriesByKind* entries = find_group_entries(type.group).value_or(nullptr);
  return entries != nullptr && entries->contains(type.kind);
}

Result<const CrdEntry*> CrdRegistry::get_entry(const k8s::GroupVersionKind& type) const {
  if (const EntriesByKind* entries = TRY(find_group_entries(type.group))) {
    const auto entry = entries->find(type.kind);
    if (entry != entries->end() && TRY(entry->second.get_manifest())->crd.has_version(type.version))
      return &entry->second;
  }
  const char* separator = type.group.empty() || type.version.empty() ? "" : "/";
  return make_bad_input_error(
      fmt::format("no CRD has {} in {}{}{}", type.kind, type.group, separator, type.version),
      "correct the apiVersion, or add the CRD");
}

Result<ValidatorLookup> CrdRegistry::find_validator(
    const Value& object, k8s::KubernetesVersion kubernetes_version) const {
  const k8s::GroupVersionKind type = k8s::get_group_version_kind(object);
  // The API server rejects an object without an apiVersion, whatever its kind is.
  if (!type.kind.empty() && object["apiVersion"].text().empty() && object["metadata"].is_map())
    return ValidatorLookup{.error = validation::make_required_error("apiVersion", object)};
  const EntriesByKind* entries = TRY(find_group_entries(type.group));
  if (entries == nullptr) return ValidatorLookup();
  if (const auto entry = entries->find(type.kind); entry != entries->end())
    return entry->second.find_validator(object, kubernetes_version);
  const std::vector<std::string> kinds(std::from_range, std::views::keys(*entries));
  return ValidatorLookup{.error = make_unsupported_error(object, "kind", kinds)};
}

Result<const rules::Normalizer*> CrdRegistry::get_normalizer(
    const k8s::GroupVersionKind& type) const {
  return TRY(get_entry(type))->get_normalizer();
}

Result<const conversion::Converter*> CrdRegistry::get_converter(
    const k8s::GroupVersionKind& type) const {
  return TRY(get_entry(type))->get_converter();
}

Result<const rules::Resolver*> CrdRegistry::get_resolver(const k8s::GroupVersionKind& type) const {
  return TRY(get_entry(type))->get_resolver(type.version);
}

Result<> CrdRegistry::check_field_rules() const {
  const rules::RuleFiles files = TRY(rules_->parse_all_documents());
  std::vector<std::string> crd_names;
  for (const CrdEntry* entry : source_entries_) {
    crd_names.push_back(TRY(entry->get_manifest())->crd.get_name());
    if (files.find(crd_names.back()) != nullptr) TRY(entry->get_normalizer());
  }
  return files.reject_unused_rules(crd_names);
}

Result<conversion::Converters> CrdRegistry::build_converters() const {
  const rules::RuleFiles files = TRY(rules_->parse_all_documents());
  return conversion::Converters::load(files, TRY(list_manifests()));
}

}  // namespace crdsmith::registry
