#include "registry/crd_entry.hpp"

#include <fmt/format.h>

#include <ranges>

#include "conversion/managed_fields/field_set_converter.hpp"
#include "k8s/group_version.hpp"
#include "registry/crd_errors.hpp"
#include "validation/crd/warnings.hpp"
#include "validation/version_groups.hpp"

namespace crdsmith::registry {
namespace {

template <class T>
Result<const T*> to_pointer(const Result<T>& result) {
  return result.transform([](const T& value) { return &value; });
}

Result<schema::Manifest> load_definition(const IndexedCrd& definition) {
  schema::Crd crd = TRY(definition.load_crd());
  std::string location = format_location(definition.file, crd.get_document().position());
  if (crd.get_group() != definition.group || crd.get_kind() != definition.kind) {
    return make_bad_input_error(location + ": this CRD has a duplicate key for its group or kind",
                                "remove one of the two keys");
  }
  return schema::Manifest{std::move(crd), std::move(location), definition.file};
}

// Returns the first of the `definitions` of one source. Fails unless all have the same spec.
Result<schema::Manifest> load_unique_definition(std::span<const IndexedCrd> definitions) {
  schema::Manifest first = TRY(load_definition(definitions.front()));
  for (const IndexedCrd& definition : definitions.subspan(1)) {
    const schema::Manifest duplicate = TRY(load_definition(definition));
    if (duplicate.crd.get_spec() == first.crd.get_spec()) continue;
    return make_bad_input_error(
        fmt::format("{}: kind {} of {} has another definition at {}", duplicate.location,
                    definition.kind, definition.group, first.location),
        "remove one of the two from the input");
  }
  return first;
}

}  // namespace

void CrdEntry::add_definition(std::size_t source_index, IndexedCrd definition) {
  definitions_by_source_[source_index].push_back(std::move(definition));
}

Result<schema::Manifest> CrdEntry::load_manifest() const {
  schema::Manifest manifest = TRY(load_unique_definition(definitions_by_source_.rbegin()->second));
  for (const std::string& version : manifest.crd.get_version_names())
    versions_[version].deprecation_warning =
        validation::get_deprecation_warning(manifest.crd, version);
  for (const std::string& version : manifest.crd.get_served_versions())
    versions_[version].is_served = true;
  return manifest;
}

Result<const schema::Manifest*> CrdEntry::get_manifest() const {
  return to_pointer(manifest_.get([this] { return load_manifest(); }));
}

Result<std::vector<schema::Manifest>> CrdEntry::list_manifests() const {
  std::vector<schema::Manifest> manifests;
  for (const auto& definitions : std::views::values(definitions_by_source_))
    manifests.push_back(TRY(load_unique_definition(definitions)));
  return manifests;
}

Result<ValidatorLookup> CrdEntry::find_validator(const Value& object,
                                                 k8s::KubernetesVersion kubernetes_version) const {
  const schema::Manifest* manifest = TRY(get_manifest());
  const schema::Crd& crd = manifest->crd;
  // A CRD without a file is from a cluster, whose API server has accepted it.
  const std::string& rejection = rejections_[kubernetes_version].get([&] {
    return manifest->file.empty() ? std::string()
                                  : describe_crd_rejection(*manifest, kubernetes_version);
  });
  if (!rejection.empty())
    return ValidatorLookup{.error =
                               validation::make_forbidden_error("kind", object["kind"], rejection)};

  const auto version = versions_.find(k8s::get_group_version_kind(object).version);
  if (version == versions_.end() || !version->second.is_served) {
    std::vector<std::string> api_versions;
    for (const auto& [name, cache] : versions_) {
      if (cache.is_served) api_versions.push_back(crd.get_api_version(name));
    }
    return ValidatorLookup{.error = make_unsupported_error(object, "apiVersion", api_versions)};
  }
  const auto& validator = version->second.validators[kubernetes_version].get([&] {
    return std::make_unique<const validation::Validator>(crd, version->first, kubernetes_version);
  });
  const std::optional<validation::FieldError>& warning = version->second.deprecation_warning;
  return ValidatorLookup{.validator = validator.get(),
                         .is_namespaced = crd.is_namespaced(),
                         .converts_by_webhook = crd.has_conversion_webhook(),
                         .deprecation_warning = warning ? &*warning : nullptr,
                         .entry = this};
}

std::span<const k8s::KubernetesVersionRange> CrdEntry::get_release_groups() const {
  return release_groups_.get([this] {
    return validation::group_equivalent_versions(k8s::kSupportedVersions,
                                                 {&get_manifest().value()->crd, 1});
  });
}

Result<const rules::Normalizer*> CrdEntry::get_normalizer() const {
  return to_pointer(normalizer_.get([this]() -> Result<rules::Normalizer> {
    const schema::Manifest* manifest = TRY(get_manifest());
    return rules::Normalizer::load(TRY(rules_.parse_documents_for_crds({manifest->crd.get_name()})),
                                   {*manifest}, conversion::load_field_set_converter);
  }));
}

Result<const conversion::Converter*> CrdEntry::get_converter() const {
  return to_pointer(converter_.get([this]() -> Result<conversion::Converter> {
    std::vector<schema::Crd> crds;
    for (const schema::Manifest& manifest : TRY(list_manifests())) crds.push_back(manifest.crd);
    const rules::RuleFiles files = TRY(rules_.parse_documents_for_crds({crds.back().get_name()}));
    return conversion::Converter::load(files.find(crds.back().get_name()), crds);
  }));
}

Result<const rules::Resolver*> CrdEntry::get_resolver(std::string_view version) const {
  TRY(get_manifest());
  return to_pointer(versions_.find(version)->second.resolver.get(
      [&] { return build_resolver(version, std::nullopt); }));
}

Result<rules::Resolver> CrdEntry::build_resolver(
    std::string_view version, std::optional<terraform::AttributeSchema> shape) const {
  const schema::Manifest* manifest = TRY(get_manifest());
  const schema::Crd& crd = manifest->crd;
  return rules::Resolver::load(
      TRY(rules_.parse_documents_for_crds({crd.get_name()})), {*manifest},
      conversion::load_field_set_converter,
      Value::map({{"apiVersion", crd.get_api_version(version)}, {"kind", crd.get_kind()}}),
      std::move(shape));
}

}  // namespace crdsmith::registry
