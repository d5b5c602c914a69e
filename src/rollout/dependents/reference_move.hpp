#pragma once

#include <string>
#include <vector>

#include "schema/crd.hpp"

namespace crdsmith::rollout {

// A change of the apiVersion in the ownerReferences that name one CRD's objects.
struct ReferenceMove {
  std::string crd;
  std::string group;
  std::string kind;
  std::string target_version;
  std::vector<std::string> kept_versions;  // ownerReferences to these versions are not changed.
};

inline ReferenceMove make_reference_move(const schema::Crd& crd, std::string target_version,
                                         std::vector<std::string> kept_versions) {
  return {crd.get_name(), crd.get_group(), crd.get_kind(), std::move(target_version),
          std::move(kept_versions)};
}

}  // namespace crdsmith::rollout
