#include "operations/check.hpp"

#include "api/definitions_state.hpp"
#include "api/kubernetes_versions.hpp"
#include "operations/cluster_json.hpp"

namespace crdsmith {
namespace {

CheckFinding::Class to_public_class(compat::FindingClass finding_class) {
  switch (finding_class) {
    case compat::FindingClass::Rejects:
      return CheckFinding::Class::Rejects;
    case compat::FindingClass::Prunes:
      return CheckFinding::Class::Prunes;
    case compat::FindingClass::Changes:
      return CheckFinding::Class::Changes;
    case compat::FindingClass::Ownership:
      return CheckFinding::Class::Ownership;
    case compat::FindingClass::Api:
      return CheckFinding::Class::Api;
    case compat::FindingClass::Unknown:
      break;
  }
  return CheckFinding::Class::Unknown;
}

CheckFinding to_check_finding(compat::Finding finding) {
  return {.crd = std::move(finding.crd),
          .version = std::move(finding.version),
          .path = finding.path.to_string(),
          .finding_class = to_public_class(finding.kind),
          .message = std::move(finding.message),
          .is_harmless = finding.is_harmless,
          .witness = std::move(finding.witness),
          .previous = std::move(finding.previous),
          .suggested_rule = std::move(finding.suggested_rule),
          .object_count = finding.object_count,
          .object_names = std::move(finding.objects),
          .kubernetes_versions = operations::get_version_names(finding.kubernetes_versions),
          .hint = std::move(finding.hint)};
}

}  // namespace

Result<std::vector<CheckFinding>> Definitions::check(const Definitions& old,
                                                     const CheckOptions& options) const {
  const auto kubernetes_versions = TRY(parse_version_option(options.kubernetes_version));
  operations::ObjectSources objects;
  if (!options.objects.empty()) {
    objects.for_each_object = [&](const operations::ObjectSources::Visitor& visit) -> Result<> {
      for (const Value& object : options.objects) visit("", object);
      return {};
    };
  }
  const rules::RuleFiles rule_files =
      TRY(state_->get_registry().get_rule_documents().parse_all_documents());
  std::vector<CheckFinding> findings;
  for (compat::Finding& finding :
       TRY(operations::compare_crds(old.state_->get_manifests(), state_->get_manifests(),
                                    rule_files, objects, kubernetes_versions))) {
    findings.push_back(to_check_finding(std::move(finding)));
  }
  return findings;
}

}  // namespace crdsmith
