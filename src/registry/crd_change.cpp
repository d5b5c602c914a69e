#include "registry/crd_change.hpp"

#include <algorithm>
#include <array>

#include "compat/check.hpp"

namespace crdsmith::registry {

Result<> CrdChange::load_conversion_steps(const rules::RuleFile* rules) {
  if (rules != nullptr && rules->has_versions())
    converter_ = TRY(conversion::Converter::load(rules, std::array{old_crd_, new_crd_}));
  return {};
}

std::vector<compat::Finding> CrdChange::find_breaking_changes(
    k8s::KubernetesVersion kubernetes_version) const {
  std::vector<compat::Finding> findings =
      compat::check_crd_change(old_crd_, new_crd_, kubernetes_version);
  if (!converter_) return findings;
  std::erase_if(findings, [&](const compat::Finding& finding) {
    return finding.kind == compat::FindingClass::Api && old_crd_.has_version(finding.version) &&
           !new_crd_.has_version(finding.version);
  });
  return findings;
}

bool CrdChange::convert_object(Value& object, const std::string& version) const {
  if (converter_) return converter_->convert(object, version).has_value();
  object.ensure("apiVersion") = new_crd_.get_api_version(version);
  return !new_crd_.has_conversion_webhook();
}

bool matches_finding_classes(const compat::Finding& finding,
                             const std::vector<std::string>& class_names) {
  return std::ranges::contains(class_names,
                               finding.is_harmless ? "harmless" : get_class_name(finding.kind));
}

}  // namespace crdsmith::registry
