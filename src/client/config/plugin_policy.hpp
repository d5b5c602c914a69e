#pragma once

#include <string>

#include "base/error.hpp"

namespace crdsmith::client {

// Checks the credential plugin `program` against `credentialPluginPolicy` in kubectl's preferences,
// and returns the path to execute. An empty `kuberc` selects the environment variable KUBERC, or
// else ~/.kube/kuberc. Unlike kubectl, returns an error if the default file exists but is invalid,
// because the policy in that file may be intended to deny `program`.
Result<std::string> authorize_plugin(const std::string& program, const std::string& kuberc);

}  // namespace crdsmith::client
