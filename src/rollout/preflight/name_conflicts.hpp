#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// The API server accepts a CRD whose kind, plural or short name is already used by another CRD in
// the same group, and marks it as unusable only after the write. Returns an error for each CRD in
// `desired` with such a conflict.
std::map<std::string, Error> find_name_conflicts(const std::vector<const schema::Crd*>& desired,
                                                 const std::vector<schema::Crd>& other_live);

}  // namespace crdsmith::rollout
