#include "client/config/plugin_policy.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class PluginPolicy : public ::testing::Test {
 protected:
  PluginPolicy() {
    files_.write_script("bin/login", "");
    files_.write_script("other/login", "");
    setenv("PATH", (files_.get_path("bin") + ":" + original_path_).c_str(), 1);
    setenv("HOME", files_.get_path().c_str(), 1);
    unsetenv("KUBERC");
  }
  ~PluginPolicy() override {
    setenv("PATH", original_path_.c_str(), 1);
    setenv("HOME", original_home_.c_str(), 1);
    unsetenv("KUBERC");
  }

  void write_kuberc_file(const std::string& fields) const {
    files_.write_file(".kube/kuberc",
                      "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n" + fields);
  }

  // Returns the path to execute, or the error message.
  static std::string authorize_program(const std::string& program) {
    const auto result = client::authorize_plugin(program, "");
    return result ? *result : result.error().message;
  }

  const std::string original_path_ = get_environment_variable("PATH");
  const std::string original_home_ = get_environment_variable("HOME");
  TemporaryDirectory files_;
};

TEST_F(PluginPolicy, AllowsAllPluginsByDefault) {
  EXPECT_EQ(authorize_program("login"), "login");
  for (const char* fields :
       {"", "credentialPluginPolicy: AllowAll", "credentialPluginPolicy: ''"}) {
    write_kuberc_file(fields);
    EXPECT_EQ(authorize_program("login"), "login");
  }
}

TEST_F(PluginPolicy, DenyAllAppliesUnlessKubercIsOff) {
  write_kuberc_file("credentialPluginPolicy: DenyAll");
  EXPECT_THAT(authorize_program("login"),
              HasSubstr("DenyAll does not allow the credential plugin login"));
  setenv("KUBERC", "off", 1);
  EXPECT_EQ(authorize_program("login"), "login");
}

TEST_F(PluginPolicy, TheAllowlistComparesResolvedPaths) {
  const std::string path = files_.get_path("bin/login");
  for (const std::string& entry :
       std::vector<std::string>{"command: login", "name: login", "command: " + path}) {
    write_kuberc_file("credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist:\n- " + entry);
    EXPECT_EQ(authorize_program("login"), path);
    EXPECT_EQ(authorize_program(files_.get_path("other/../bin/login")), path);
    EXPECT_THAT(authorize_program(files_.get_path("other/login")), HasSubstr("does not allow"));
  }
}

TEST_F(PluginPolicy, AnInvalidPolicyAllowsNoPlugin) {
  for (const char* fields :
       {"credentialPluginPolicy: denyall", "credentialPluginPolicy: false",
        "credentialPluginPolicy: [", "credentialPluginPolicy: Allowlist",
        "credentialPluginAllowlist: [{command: login}]",
        "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: login}, {}]",
        "credentialPluginPolicy: Allowlist\ncredentialPluginAllowlist: [{command: a, name: b}]"}) {
    write_kuberc_file(fields);
    EXPECT_THAT(authorize_program("login"), HasSubstr(".kube/kuberc")) << fields;
  }
  setenv("KUBERC", files_.get_path("absent").c_str(), 1);
  EXPECT_THAT(authorize_program("login"), HasSubstr("No such file"));
}

}  // namespace
}  // namespace crdsmith::testing
