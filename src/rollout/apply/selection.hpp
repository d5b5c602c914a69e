#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rollout/apply/webhook_address.hpp"
#include "schema/manifests.hpp"

namespace crdsmith::rollout {

inline constexpr const char* kManagedByLabel = "app.kubernetes.io/managed-by";
inline constexpr const char* kReleaseNameAnnotation = "meta.helm.sh/release-name";
inline constexpr const char* kReleaseNamespaceAnnotation = "meta.helm.sh/release-namespace";

// The metadata that a group of CRDs, or a whole run, adds to the manifests.
struct CommonMetadata {
  std::map<std::string, std::string> labels;
  std::map<std::string, std::string> annotations;
  std::string helm_release;  // NAMESPACE/NAME
};

bool is_helm_release(std::string_view text);

struct Selection {
  std::vector<std::string> only;
  std::string set_file;
  std::vector<std::string> features;
  CommonMetadata common_metadata;  // Overrides the metadata of a group.
  WebhookAddress webhook;          // Replaces spec.conversion of every selected CRD.
};

// The desired state of a CRD: a manifest's spec, labels and annotations, plus the common metadata.
struct DesiredCrd {
  schema::Crd crd = schema::Crd();
  std::string location;
  std::string field_manager;
};

Result<std::vector<DesiredCrd>> select_crds(const std::vector<schema::Manifest>& manifests,
                                            const Selection& selection,
                                            const std::string& managed_by);

}  // namespace crdsmith::rollout
