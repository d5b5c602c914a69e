#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "k8s/kubernetes_version.hpp"
#include "rollout/context.hpp"
#include "schema/crd.hpp"

// Predicts the requests that a cluster accepts now, and will reject on another Kubernetes release.
namespace crdsmith::rollout {

struct ReleaseComparison {
  k8s::KubernetesVersion current_version;
  k8s::KubernetesVersionRange target_versions;
};

// One reason that a Kubernetes release rejects requests for a CRD or its objects.
struct ReleaseRejection {
  // The API server does not validate what it has already stored, so reads always succeed.
  enum class Effect : std::uint8_t {
    CrdCreate,   // The CRD cannot be created again.
    CrdUpdate,   // The CRD can be neither created again nor updated, until it is corrected.
    FieldValue,  // No value satisfies the schema of a field.
    // The objects cannot be created again. Validation ratcheting admits an update that leaves the
    // value unchanged.
    ObjectCreate,
    ObjectUpdate,  // The objects cannot be updated either, until they are corrected.
  };

  Effect effect = Effect::CrdCreate;
  std::string version;  // The version through which the objects are written. Empty for the CRD.
  std::string field;    // A path in the CRD, or in the objects with [*] for each index.
  std::string message;  // For objects, the message of the first example.
  std::string hint;
  std::size_t object_count = 0;
  std::vector<std::string> examples;  // The names of the first objects in sort order.
  std::vector<k8s::KubernetesVersion> kubernetes_versions;  // In ascending order.

  bool operator==(const ReleaseRejection&) const = default;
};

// Validates `crd` and, if `has_objects`, each of its objects in each served version. Omits the
// errors that the current release also reports. Sends only read requests, and memory usage is
// independent of the object count.
Result<std::vector<ReleaseRejection>> find_release_rejections(RolloutContext& context,
                                                              const schema::Crd& crd,
                                                              const ReleaseComparison& comparison,
                                                              bool has_objects);

}  // namespace crdsmith::rollout
