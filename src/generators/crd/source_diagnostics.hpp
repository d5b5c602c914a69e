#pragma once

#include <span>

#include "generators/crd/schema_source_map.hpp"
#include "markers/collector.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::generators {

// Returns the errors of `check`, and the subschemas of `crd` that no value can satisfy, for each of
// `kubernetes_versions`. It is thread-safe if `check` is.
validation::FieldErrorList find_crd_errors(const Value& crd,
                                           k8s::KubernetesVersionRange kubernetes_versions,
                                           const validation::VersionCheck& check);

// Reports each of `errors` at the marker, field or type that caused it, or else at the kind. Omits
// the errors that may follow from an error that was reported while the schema was built. An
// unsatisfiable schema, which the API server accepts, is reported as a misuse through `collector`.
// `sources` has one element for each version of `crd`.
void report_at_source(validation::FieldErrorList errors, const Value& crd,
                      std::span<const VersionSource> sources,
                      const markers::MarkerCollector& collector);

}  // namespace crdsmith::generators
