#pragma once

#include <string>

#include "rollout/apply/selection.hpp"

namespace crdsmith::rollout {

// Returns the tool that manages `crd`, such as "crdsmith" or "Helm (kube-system/app)". Returns an
// empty string if `crd` was installed directly with kubectl or by an unidentified client.
std::string get_managing_tool(const schema::Crd& crd);

// Returns a Refused error if the tool that manages `live` is neither that of `desired` nor
// `managed_by`, the name of the calling tool.
Result<> check_managing_tool(const schema::Crd& live, const DesiredCrd& desired,
                             const std::string& managed_by);

}  // namespace crdsmith::rollout
