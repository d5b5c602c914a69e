#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "operations/old_object_store.hpp"
#include "registry/crd_registry.hpp"
#include "validation/cost/cost_report.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::operations {

// The result of validating one document.
struct DocumentResult {
  enum class Outcome : std::uint8_t {
    Valid,
    Invalid,
    Skipped,
    Installed,  // A CRD of the cluster, which is not an input. It has only warnings.
  };

  Outcome outcome = Outcome::Skipped;
  bool is_update = false;
  Position position;
  std::string api_version;
  std::string kind;
  std::string name;  // "NAMESPACE/NAME" or "NAME".
  // Errors and warnings, sorted by position. Each has a position, unless `outcome` is Installed.
  validation::VersionedErrorList errors;
  // The pruned and defaulted object. Null for a CRD, and unless `returns_stored_objects` is set.
  Value stored_object;
  // For a CRD, if `estimates_costs` is set: the estimates of the newest release.
  validation::cost::CostReport costs;
};

using ValidationVisitor = std::function<Result<>(const std::string& file, DocumentResult& result)>;

// Validates `object` with `lookup.validator`, which must not be null, and returns the errors and
// warnings. Prunes and defaults `object` in place. `old_object` is null for a create request.
validation::FieldErrorList admit_object(const registry::ValidatorLookup& lookup, Value& object,
                                        const Value* old_object,
                                        const validation::Options& options);

// Validates CRDs and custom resources as the API server does.
struct BatchValidator {
  // Validates `inputs` in parallel on all cores, with a bounded number of batches in memory. Calls
  // `visit` on the calling thread, in input order.
  Result<> validate_inputs(const Inputs& inputs, const ValidationVisitor& visit) const;

  const registry::CrdRegistry& crds;
  const OldObjectStore& old_objects;
  validation::Options options;
  k8s::KubernetesVersionRange kubernetes_versions;
  bool returns_stored_objects = false;
  bool estimates_costs = false;
};

}  // namespace crdsmith::operations
