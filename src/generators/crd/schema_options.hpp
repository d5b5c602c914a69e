#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "base/error.hpp"
#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

namespace crdsmith::generators {

// The options that the crd and schemapatch generators share.
struct SchemaOptions {
  // Generates the same schemas as controller-gen even where they are incorrect, and warns about
  // each such case.
  bool matches_controller_gen = false;

  // The releases on which each CRD must be valid.
  k8s::KubernetesVersionRange kubernetes_versions;
  std::optional<std::size_t> max_description_bytes;
  bool allow_dangerous_types = false;
  bool ignore_unexported_fields = false;
  bool generate_embedded_object_meta = false;
  // Builds nodes for a schema whose types refer to each other by name. Recursive types are then
  // valid, ObjectMeta has all its fields, and descriptions and marshaler checks are omitted.
  bool keeps_references = false;

  // Called for each CRD after its schemas are set. It may be called from several threads.
  std::function<Result<>(Value& crd)> postprocess_crd = [](Value&) { return Result<>(); };
};

}  // namespace crdsmith::generators
