#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "k8s/kubernetes_version.hpp"
#include "support/cluster/admission_webhook.hpp"
#include "support/cluster/policies.hpp"
#include "support/cluster/widgets.hpp"
#include "support/network/http_server.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Counts = std::map<std::string, int>;

MATCHER_P(ExitsWith, code, "") { return arg.code == code; }
MATCHER_P2(ExitsWithOutput, code, text, "") {
  return arg.code == code && (arg.out + arg.err).contains(text);
}

// Each test has its own API group, in a control plane that the tests share.
class ClusterTest : public ::testing::Test {
 protected:
  explicit ClusterTest(ControlPlane& plane = get_shared_control_plane());
  // Deletes the test's CRDs. A CRD whose webhook has stopped would make every later scan for
  // dependents fail.
  ~ClusterTest() override;

  static ControlPlane& get_shared_control_plane();

  k8s::KubernetesVersion get_server_version() const { return {plane_.get_minor_version()}; }

  // Returns a crdsmith command that connects as the admin, through `port` if that is not zero.
  std::vector<std::string> build_command(std::vector<std::string> arguments, int port = 0) const;
  ProgramOutput run_crdsmith(std::vector<std::string> arguments, int port = 0) const {
    return run_program(build_command(std::move(arguments), port));
  }
  // Runs crdsmith with `arguments`, and kills it after the API server has responded to a request
  // for which `is_fatal` returns true.
  ProgramOutput run_command_until_killed(
      const std::vector<std::string>& arguments,
      const std::function<bool(const ServerRequest&)>& is_fatal) const;

  // These methods skip the wait for other API servers and in-flight requests, which
  // inflight_writes_test.cpp covers.
  ProgramOutput run_migrate(std::vector<std::string> flags = {}, int port = 0) const;
  ProgramOutput run_apply(const Value& crd, std::vector<std::string> flags = {},
                          int port = 0) const;
  ProgramOutput run_upgrade(const Value& crd, std::vector<std::string> flags = {},
                            int port = 0) const;
  std::string run_kubectl(std::vector<std::string> arguments, std::string_view input = {}) const;
  EnvironmentVariables get_tool_environment() const;

  // Calls `run_command` as a dry run and then as a real run, and expects both to fail with `text`
  // in the output and to leave the cluster unchanged.
  void expect_refusal(const std::function<ProgramOutput(std::vector<std::string>)>& run_command,
                      const std::string& text) const;
  // Creates a user with the RBAC `rules`, which are YAML, and returns the flag that impersonates
  // that user.
  std::string create_user(const std::string& rules) const;

  std::string save_document(const Value& document) const;
  // Installs the CRD with the storage version v1alpha1, calls `create_objects`, and changes the
  // storage version to v1.
  void switch_storage_after_callback(const std::vector<Version>& versions,
                                     const std::function<void()>& create_objects) const;
  void switch_storage_with_objects(std::size_t objects) const;
  // Returns the resourceVersions of the CRD and of all its objects.
  std::vector<std::string> get_resource_versions() const;

  ControlPlane& plane_;
  Widgets widgets_;
  TemporaryDirectory files_;
  const std::vector<Version> both_versions_ = {{"v1alpha1"}, {"v1"}};
};

bool is_object_write(const ServerRequest& request);

// Returns the openAPIV3Schema of the first version of `crd`.
Value& get_root_schema(Value& crd);

}  // namespace crdsmith::testing
