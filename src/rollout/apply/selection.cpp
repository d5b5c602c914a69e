#include "rollout/apply/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/option_name.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/apply/set_file.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/upgrade/upgrade_state.hpp"

namespace crdsmith::rollout {
namespace {

void merge_metadata(CommonMetadata& common_metadata, const CommonMetadata& overrides) {
  for (const auto& [key, value] : overrides.labels) common_metadata.labels[key] = value;
  for (const auto& [key, value] : overrides.annotations) common_metadata.annotations[key] = value;
  if (!overrides.helm_release.empty()) common_metadata.helm_release = overrides.helm_release;
}

DesiredCrd build_desired_crd(const schema::Manifest& manifest, CommonMetadata common_metadata,
                             const std::string& managed_by, const Value& conversion) {
  const bool for_helm = !common_metadata.helm_release.empty();
  common_metadata.labels[kManagedByLabel] = for_helm ? "Helm" : managed_by;
  if (for_helm) {
    const std::vector<std::string> release =
        split_nonempty_parts(common_metadata.helm_release, '/');
    common_metadata.annotations[kReleaseNamespaceAnnotation] = release.front();
    common_metadata.annotations[kReleaseNameAnnotation] = release.back();
  }

  Value document = manifest.crd.get_document();
  if (!conversion.is_null()) document.ensure("spec").ensure("conversion") = conversion;
  // Server-managed fields, as in the output of kubectl get, cause conflicts when applied.
  document.erase("status");
  Value& metadata = document.ensure("metadata");
  k8s::remove_server_fields(metadata);
  metadata.erase("namespace");
  for (const auto& [key, value] : common_metadata.labels)
    metadata.ensure("labels").ensure(key) = value;
  Value& annotations = metadata.ensure("annotations");
  for (const auto& [key, value] : common_metadata.annotations) annotations.ensure(key) = value;
  annotations.erase("kubectl.kubernetes.io/last-applied-configuration");
  for (const char* key : {kCheckpointAnnotation, kUpgradeAnnotation, kRulesAnnotation}) {
    annotations.erase(key);
  }
  if (annotations.members().empty()) metadata.erase("annotations");

  // Helm's own server-side apply conflicts with any other field manager of spec.versions.
  return {schema::Crd(std::move(document)), manifest.location, for_helm ? "helm" : "crdsmith"};
}

}  // namespace

bool is_helm_release(std::string_view text) {
  return std::ranges::count(text, '/') == 1 && split_nonempty_parts(text, '/').size() == 2;
}

Result<std::vector<DesiredCrd>> select_crds(const std::vector<schema::Manifest>& manifests,
                                            const Selection& selection,
                                            const std::string& managed_by) {
  std::vector<SetGroup> groups;
  if (!selection.set_file.empty()) groups = TRY(read_set_file(selection.set_file));
  return select_crds(manifests, groups, selection, managed_by);
}

Result<std::vector<DesiredCrd>> select_crds(const std::vector<schema::Manifest>& manifests,
                                            const std::vector<SetGroup>& groups,
                                            const Selection& selection,
                                            const std::string& managed_by) {
  std::vector<std::string> names;
  names.reserve(manifests.size());
  for (const schema::Manifest& manifest : manifests) names.push_back(manifest.crd.get_name());

  std::map<std::string, CommonMetadata> enabled;
  if (groups.empty()) {
    for (const std::string& name : names) enabled[name] = {};
  } else {
    enabled = TRY(enable_groups(groups, selection.features, names));
  }
  for (const std::string& name : selection.only) {
    if (!std::ranges::contains(names, name)) {
      return make_bad_input_error(
          fmt::format("{} {}: the input has no such CRD", format_option("only"), name),
          suggest_name(name, names, "pass the full name, PLURAL.GROUP"));
    }
    if (!enabled.contains(name)) {
      return make_bad_input_error(
          fmt::format("{} {}: it is in no enabled group of the set", format_option("only"), name),
          fmt::format("add the {} that enables it", format_option("feature")));
    }
  }

  const Value conversion = TRY(selection.webhook.build_conversion());
  std::vector<DesiredCrd> desired;
  for (const schema::Manifest& manifest : manifests) {
    const auto common_metadata = enabled.find(manifest.crd.get_name());
    if (common_metadata == enabled.end() ||
        (!selection.only.empty() &&
         !std::ranges::contains(selection.only, common_metadata->first))) {
      continue;
    }
    merge_metadata(common_metadata->second, selection.common_metadata);
    desired.push_back(build_desired_crd(manifest, common_metadata->second, managed_by, conversion));
  }
  return desired;
}

}  // namespace crdsmith::rollout
