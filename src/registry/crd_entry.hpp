#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/lazy.hpp"
#include "conversion/converter.hpp"
#include "registry/crd_index.hpp"
#include "registry/rule_documents.hpp"
#include "rules/resolve/resolver.hpp"
#include "validation/object/validator.hpp"

namespace crdsmith::registry {

class CrdEntry;

// The validator for an object, or the error with which the API server would reject its type. Has
// neither if no CRD is in the object's group.
struct ValidatorLookup {
  const validation::Validator* validator = nullptr;
  std::optional<validation::FieldError> error;
  bool is_namespaced = true;
  bool converts_by_webhook = false;
  const validation::FieldError* deprecation_warning =
      nullptr;                      // Null unless the version is deprecated.
  const CrdEntry* entry = nullptr;  // Non-null if `validator` is non-null.
};

// The definitions of one group and kind, and the objects, such as validators, that are built from
// them on first use. The const functions are thread-safe. A `version` argument must be one that the
// CRD defines.
class CrdEntry {
 public:
  explicit CrdEntry(const RuleDocuments& rules) : rules_(rules) {}

  // `source_index` must not be lower than in an earlier call.
  void add_definition(std::size_t source_index, IndexedCrd definition);

  // Returns the definition in the last source.
  Result<const schema::Manifest*> get_manifest() const;
  // Returns one definition for each source that has this CRD, in the order of the sources.
  Result<std::vector<schema::Manifest>> list_manifests() const;

  Result<ValidatorLookup> find_validator(
      const Value& object, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion) const;
  // Returns the groups of supported releases on which the same objects have no error and no
  // warning. `get_manifest` must have succeeded.
  std::span<const k8s::KubernetesVersionRange> get_release_groups() const;
  Result<const rules::Normalizer*> get_normalizer() const;
  Result<const conversion::Converter*> get_converter() const;
  Result<const rules::Resolver*> get_resolver(std::string_view version) const;
  // If `shape` is set, the resolver accepts resources of a Terraform state as live states.
  Result<rules::Resolver> build_resolver(std::string_view version,
                                         std::optional<terraform::AttributeSchema> shape) const;

 private:
  // One lazy value for each supported Kubernetes release.
  template <class T>
  class LazyByRelease {
   public:
    const Lazy<T>& operator[](k8s::KubernetesVersion version) const {
      return values_.at(static_cast<std::size_t>(version.minor - k8s::kOldestVersion.minor));
    }

   private:
    std::array<Lazy<T>, k8s::kNewestVersion.minor - k8s::kOldestVersion.minor + 1> values_;
  };

  struct VersionCache {
    bool is_served = false;
    std::optional<validation::FieldError> deprecation_warning;
    LazyByRelease<std::unique_ptr<const validation::Validator>> validators;
    Lazy<Result<rules::Resolver>> resolver;
  };

  Result<schema::Manifest> load_manifest() const;

  const RuleDocuments& rules_;
  std::map<std::size_t, std::vector<IndexedCrd>> definitions_by_source_;
  Lazy<Result<schema::Manifest>> manifest_;
  // `load_manifest` inserts the keys.
  mutable std::map<std::string, VersionCache, std::less<>> versions_;
  LazyByRelease<std::string> rejections_;
  Lazy<std::vector<k8s::KubernetesVersionRange>> release_groups_;
  Lazy<Result<rules::Normalizer>> normalizer_;
  Lazy<Result<conversion::Converter>> converter_;
};

}  // namespace crdsmith::registry
