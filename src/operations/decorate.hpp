#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/file_change.hpp"
#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

namespace crdsmith::operations {

struct DecorateRequest {
  std::vector<std::string> inputs;
  std::vector<std::string> rule_inputs;
  std::vector<std::string> versions;  // Empty means all versions.
  k8s::KubernetesVersionRange kubernetes_versions;
};

struct DecorateResult {
  std::vector<FileChange> files;  // Each file that contains a CRD. None is written yet.
  // The errors that the API server would report for the decorated schemas.
  Diagnostics diagnostics;
};

// Applies the field rules to the CRDs in `request.inputs`, and preserves comments and template
// actions. Calls `on_crd` with each resulting CRD.
Result<DecorateResult> decorate_crds(const DecorateRequest& request,
                                     const std::function<Result<>(const Value& crd)>& on_crd);

}  // namespace crdsmith::operations
