#include "rollout/preflight/managing_tool.hpp"

#include "base/option_name.hpp"

#include <fmt/format.h>

#include <map>

namespace crdsmith::rollout {
namespace {

// Detects tools that would revert changes to the CRD that they manage, but may not set the
// managed-by label.
std::string detect_managing_tool(const schema::Crd& crd) {
  static const std::map<std::string, std::string> kByFieldManager = {
      {"helm", "Helm"},
      {"helm-controller", "Flux"},
      {"kustomize-controller", "Flux"},
      {"argocd-controller", "Argo CD"},
      {"Terraform", "Terraform"},
  };
  const Value& metadata = crd.get_metadata();
  if (!metadata["annotations"][kReleaseNameAnnotation].is_null()) return "Helm";
  if (!metadata["annotations"]["argocd.argoproj.io/tracking-id"].is_null()) return "Argo CD";
  if (!metadata["labels"]["olm.managed"].is_null()) return "OLM";
  for (const Value& entry : metadata["managedFields"].items()) {
    const auto tool = kByFieldManager.find(entry["manager"].text());
    if (tool != kByFieldManager.end() &&
        entry["fieldsV1"]["f:spec"].find("f:versions") != nullptr) {
      return tool->second;
    }
  }
  return {};
}

}  // namespace

std::string get_managing_tool(const schema::Crd& crd) {
  std::string tool = crd.get_metadata()["labels"][kManagedByLabel].text();
  // Kubebuilder labels its manifests "kustomize", and users apply those with kubectl.
  if (tool.empty() || tool == "kubectl" || tool.starts_with("kustomize"))
    tool = detect_managing_tool(crd);
  const Value& annotations = crd.get_metadata()["annotations"];
  if (tool != "Helm" || annotations[kReleaseNameAnnotation].is_null()) return tool;
  return fmt::format("Helm ({}/{})", annotations[kReleaseNamespaceAnnotation].text(),
                     annotations[kReleaseNameAnnotation].text());
}

Result<> check_managing_tool(const schema::Crd& live, const DesiredCrd& desired,
                             const std::string& managed_by) {
  const std::string tool = get_managing_tool(live);
  if (tool.empty() || tool == managed_by || tool == get_managing_tool(desired.crd)) return {};
  return make_refused_error(
      fmt::format("the CRD is managed by {}", tool),
      tool.starts_with("Helm (")
          ? fmt::format("pass {} with that release to leave it with Helm, or {}",
                        format_option("helm_release"), format_option("take_ownership"))
          : "change it with that tool, or pass " + format_option("take_ownership"));
}

}  // namespace crdsmith::rollout
