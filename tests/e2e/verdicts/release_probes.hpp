#pragma once

#include <span>
#include <string>
#include <string_view>

#include "k8s/release_changes.hpp"
#include "value/value.hpp"

namespace crdsmith::testing {

// A test input whose validation result depends on `change`.
struct ReleaseProbe {
  // The version gate that determines the result, in addition to the API server's binary version.
  enum class Gate : std::uint8_t {
    None,
    EmulatedVersion,
    // Like EmulatedVersion, but the result changes one release after the CEL library is added.
    NewRuleLibrary,
  };

  k8s::Change change;
  // The schema of the field `spec.f`, or edits for `make_sample_crd` if it starts with "edit ".
  std::string schema;
  std::string_view value;  // The value of `spec.f`. If empty, only the CRD is validated.
  Gate gate = Gate::None;

  // Returns the first release with the new result.
  k8s::KubernetesVersion get_first_version() const;
  Value make_crd() const;
};

std::span<const ReleaseProbe> get_release_probes();

}  // namespace crdsmith::testing
