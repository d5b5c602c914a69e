#pragma once

#include <string>
#include <vector>

#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing {

// Simulates the kubelet for an installed Job or Deployment, without a container: volumes become
// directories, and the command runs on loopback with the token of its service account.
class Pod {
 public:
  // Each PersistentVolumeClaim is a subdirectory of `claims`.
  Pod(const ControlPlane& plane, const Value& workload, const TemporaryDirectory& claims,
      int index = 0);

  // Creates the Pod as a dry run, which includes Pod Security admission, and returns the response.
  client::ApiResponse create_as_dry_run() const;

  const Value& get_container() const { return template_["spec"]["containers"].items()[0]; }
  const std::vector<std::string>& get_command() const { return command_; }
  // Returns the container's environment. Its kubeconfig connects to `port`, if that is not zero.
  EnvironmentVariables build_environment(int port = 0) const;
  const std::string& get_name() const { return name_; }

 private:
  std::string make_volume(const Value& volume, const TemporaryDirectory& claims) const;
  void project_volume(const std::string& directory, const std::string& resource,
                      const std::string& name, const Value& items) const;

  const ControlPlane& plane_;
  std::string namespace_;
  std::string name_;
  Value template_;
  TemporaryDirectory files_;
  EnvironmentVariables variables_;
  std::vector<std::string> command_;
  std::string token_;
};

}  // namespace crdsmith::testing
