#pragma once

#include <cstdint>

#include "k8s/kubernetes_version.hpp"

namespace crdsmith::cel {

// Selects the functions, the language features and the costs of one API server release.
struct Environment {
  // To allow a rollback, a release accepts in new expressions only the functions that the previous
  // release evaluates.
  enum class Mode : std::uint8_t { StoredExpressions, NewExpressions };

  k8s::KubernetesVersion version = k8s::kNewestVersion;
  Mode mode = Mode::StoredExpressions;

  // Returns the release whose function libraries are declared.
  k8s::KubernetesVersion get_library_version() const {
    return {mode == Mode::NewExpressions ? version.minor - 1 : version.minor};
  }
};

}  // namespace crdsmith::cel
