#pragma once

#include <string>
#include <vector>

#include "operations/batch_validator.hpp"
#include "operations/client_factory.hpp"

namespace crdsmith::operations {

struct ValidateRequest {
  std::vector<std::string> inputs;  // Objects and CRDs. These CRDs override those of `crd_inputs`.
  std::vector<std::string> crd_inputs;  // May contain `kClusterInput`.
  std::vector<std::string> old_inputs;  // The objects that `inputs` update.
  validation::Options options;
  // Defaults to the cluster's release if `crd_inputs` contains `kClusterInput`, and otherwise to
  // the newest supported release.
  std::optional<k8s::KubernetesVersionRange> kubernetes_versions;
  bool returns_stored_objects = false;
  bool estimates_costs = false;  // Sets `DocumentResult::costs`.
};

// Calls `visit` with the result for each document of `request.inputs`, in input order. Fails if
// there is no document, or no CRD at all. If the request names another release than the cluster's,
// the last results are for the cluster's CRDs that the documents use and that this release would
// reject.
Result<> validate_documents(const ValidateRequest& request, const ClientFactory& connect,
                            const ValidationVisitor& visit, const NoteHandler& on_note);

// Returns the errors and warnings for a create, or for an update if `old_object` is not null.
// Prunes and defaults `object`. Fails unless `crds` serves its type.
Result<validation::VersionedErrorList> validate_object(
    const registry::CrdRegistry& crds, Value& object, const Value* old_object,
    const validation::Options& options, k8s::KubernetesVersionRange kubernetes_versions);

}  // namespace crdsmith::operations
