#pragma once

#include <string>
#include <vector>

#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing {

// Binds a new ClusterRole with the RBAC `rules` to `user`, and waits until the API server enforces
// it.
void grant_rules(const ControlPlane& plane, const std::string& user, const Value& rules);

// A ValidatingAdmissionPolicy or MutatingAdmissionPolicy and its binding, installed for the
// lifetime of this object. The API server starts to enforce the policy after about one second.
class AdmissionPolicy {
 public:
  // `kind` is "Validating" or "Mutating". `spec` is YAML, and lacks the matchConstraints, which
  // select the updates of `plural` in `group`.
  AdmissionPolicy(const ControlPlane& plane, const std::string& kind, const std::string& group,
                  const std::string& plural, const std::string& spec);
  AdmissionPolicy(const AdmissionPolicy&) = delete;
  AdmissionPolicy& operator=(const AdmissionPolicy&) = delete;
  ~AdmissionPolicy();

 private:
  const ControlPlane& plane_;
  std::vector<std::string> paths_;
};

}  // namespace crdsmith::testing
