#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "k8s/group_version.hpp"
#include "registry/crd_entry.hpp"

namespace crdsmith::registry {

// Maps a GroupVersionKind to its CRD, validator, normalizer, converter and resolver. Each is built
// on first use. The const functions are thread-safe.
//
// CRDs are added in sources, and one policy applies to two definitions of a group and kind:
// - In one source they must have the same spec. Otherwise the first use of that kind fails.
// - A later source overrides an earlier one, and every source overrides the cluster. A converter
//   also has the versions that only an earlier source defines.
class CrdRegistry {
 public:
  using FetchCrds = std::function<Result<std::vector<Value>>()>;

  // A validator does not apply `rules`: it uses the CRD as it was added.
  explicit CrdRegistry(RuleDocuments rules = {})
      : rules_(std::make_unique<const RuleDocuments>(std::move(rules))) {}

  void add_source(std::vector<IndexedCrd> crds);
  // The first lookup in `group` calls `fetch_crds`, which returns the cluster's CRDs of that group.
  void add_cluster_group(const std::string& group, FetchCrds fetch_crds);

  const RuleDocuments& get_rule_documents() const { return *rules_; }
  // Returns the CrdEntry objects of all sources, in the order of their first definitions.
  std::span<const CrdEntry* const> get_source_entries() const { return source_entries_; }
  // Returns the result of `CrdEntry::list_manifests` for each result of `get_source_entries`.
  Result<std::vector<schema::Manifest>> list_manifests() const;

  // Returns whether a CRD has the group and kind of `type`, whichever versions it defines.
  bool has_kind(const k8s::GroupVersionKind& type) const;
  // Fails unless a CRD defines `type`.
  Result<const CrdEntry*> get_entry(const k8s::GroupVersionKind& type) const;

  // Fails only if the CRD cannot be loaded. An object of an unknown type is not a failure.
  Result<ValidatorLookup> find_validator(
      const Value& object, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion) const;
  Result<const rules::Normalizer*> get_normalizer(const k8s::GroupVersionKind& type) const;
  Result<const conversion::Converter*> get_converter(const k8s::GroupVersionKind& type) const;
  Result<const rules::Resolver*> get_resolver(const k8s::GroupVersionKind& type) const;

  // Builds the normalizer of each CRD that has field rules, to report an error in them before any
  // object needs them. Also fails if a rules file names a CRD that no source has.
  Result<> check_field_rules() const;
  // Builds the converters of all sources at once. The result does not refer to the registry.
  Result<conversion::Converters> build_converters() const;

 private:
  using EntriesByKind = std::map<std::string, CrdEntry, std::less<>>;

  struct ApiGroup {
    FetchCrds fetch_crds;
    Lazy<Result<>> fetch_result;
    mutable EntriesByKind entries;  // Mutable because `add_cluster_crds` inserts into it.
  };

  Result<> add_cluster_crds(const ApiGroup& group) const;
  // Returns null if no CRD is in `group`.
  Result<const EntriesByKind*> find_group_entries(std::string_view group) const;

  // Heap-allocated, so that the reference in each CrdEntry remains valid after the registry is
  // moved.
  std::unique_ptr<const RuleDocuments> rules_;
  std::map<std::string, ApiGroup, std::less<>> groups_;
  std::vector<const CrdEntry*> source_entries_;
  std::size_t source_count_ = 0;
};

}  // namespace crdsmith::registry
