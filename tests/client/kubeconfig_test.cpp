#include "client/config/kubeconfig.hpp"

#include <gmock/gmock.h>

#include <cstdlib>

#include "base/byte_encoding.hpp"
#include "base/file.hpp"
#include "client/config/credentials.hpp"
#include "client/config/url.hpp"
#include "client/request.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

class Kubeconfig : public ::testing::Test {
 protected:
  Kubeconfig() {
    for (const char* name :
         {"HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy", "KUBERNETES_SERVICE_HOST",
          "KUBERNETES_SERVICE_PORT", "POD_NAMESPACE"}) {
      unsetenv(name);
    }
    setenv("KUBECONFIG", files_.get_path("absent").c_str(), 1);
    setenv("KUBERC", "off", 1);
  }

  Result<client::Connection> load_config(const std::string& cluster,
                                         const std::string& user) const {
    return client::load_connection(
        {.kubeconfig = files_.write_file("config",
                                         "current-context: c\n"
                                         "contexts: [{name: c, context: {cluster: c, user: u}}]\n"
                                         "clusters: [{name: c, cluster: " +
                                             cluster +
                                             "}]\n"
                                             "users: [{name: u, user: " +
                                             user + "}]\n")});
  }

  TemporaryDirectory files_;
};

TEST_F(Kubeconfig, TheFirstDefinitionOfAnEntryTakesPrecedence) {
  files_.write_file("one/ca.pem", "first authority");
  const std::string first = files_.write_file("one/config", R"(
clusters: [{name: c, cluster: {server: "https://first.test/prefix/", certificate-authority: ca.pem}}]
)");
  const std::string second = files_.write_file("two/config", R"(
current-context: second
contexts: [{name: second, context: {cluster: c, user: u}}]
clusters: [{name: c, cluster: {server: "https://second.test", tls-server-name: other}}]
users: [{name: u, user: {tokenFile: token}}]
)");
  const std::string third = files_.write_file("three", "current-context: third");
  setenv("KUBECONFIG",
         join_strings(std::vector<std::string>{first, "", files_.get_path("absent"), second, third},
                      ":")
             .c_str(),
         1);

  const client::Connection connection = value_or_throw(client::load_connection({}));
  EXPECT_EQ(connection.server.get_url(), "https://first.test:443/prefix");
  EXPECT_EQ(connection.certificate_authority, "first authority");
  EXPECT_EQ(connection.tls_server_name, "");
  EXPECT_EQ(connection.user.token_file, files_.get_path("two/token"));
  EXPECT_EQ(client::load_connection({.context = "secnod"}).error().hint, "did you mean second?");
}

TEST_F(Kubeconfig, AnExplicitFileMustExist) {
  EXPECT_THAT(client::load_connection({.kubeconfig = files_.get_path("absent")}).error().message,
              EndsWith("absent: No such file or directory"));
}

TEST_F(Kubeconfig, FallsBackToTheServiceAccountInAPod) {
  EXPECT_THAT(client::load_connection({}).error().message, HasSubstr("no cluster is chosen"));
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
  files_.write_file("ca.crt", "authority");
  const client::Connection connection =
      value_or_throw(client::load_connection({.service_account = files_.get_path()}));
  EXPECT_EQ(connection.server.get_url(), "https://[::1]:6443");
  EXPECT_EQ(connection.certificate_authority, "authority");
  EXPECT_EQ(connection.user.token_file, files_.get_path("token"));
}

TEST_F(Kubeconfig, CredentialsAreNotSentOverPlainHttp) {
  EXPECT_EQ(value_or_throw(load_config("{server: 'http://a.test'}", "{token: secret}")).user.token,
            "");
}

TEST_F(Kubeconfig, ConflictingTlsSettingsAreRejected) {
  EXPECT_THAT(
      load_config(
          "{server: a.test, insecure-skip-tls-verify: true, certificate-authority-data: YQ==}",
          "{}")
          .error()
          .message,
      EndsWith("insecure-skip-tls-verify cannot be combined with a certificate authority"));
}

TEST_F(Kubeconfig, MessagesContainNoCredentials) {
  for (const char* user : {"{token: 'secret}", "{client-key-data: secret!}", "{token: *secret}"}) {
    const Error error = load_config("{server: 'https://me:secret@a.test'}", user).error();
    EXPECT_THAT(error.message + error.hint, Not(HasSubstr("secret")));
  }
  EXPECT_EQ(
      value_or_throw(load_config("{server: 'https://me:secret@a.test'}", "{}")).server.get_url(),
      "https://a.test:443");
}

TEST_F(Kubeconfig, ProxyUrlOverridesTheEnvironment) {
  setenv("HTTPS_PROXY", "http://environment.test", 1);
  EXPECT_EQ(value_or_throw(load_config("{server: 'https://a.test'}", "{}")).proxy,
            "http://environment.test");
  EXPECT_EQ(value_or_throw(
                load_config("{server: 'https://a.test', proxy-url: 'socks5://file.test'}", "{}"))
                .proxy,
            "socks5://file.test");
  setenv("no_proxy", "a.test", 1);
  EXPECT_EQ(value_or_throw(load_config("{server: 'https://a.test', tls-server-name: b.test}", "{}"))
                .proxy,
            "");
}

TEST_F(Kubeconfig, APluginIsRunOnceUntilItsTokenExpiresOrIsRejected) {
  files_.write_script("bin/plugin", R"(
echo x >> "$RUNS"
echo "{\"apiVersion\": \"client.authentication.k8s.io/v1\", \"status\":
  {\"token\": \"$1-$(wc -l < "$RUNS")\", \"expirationTimestamp\": \"$(cat "$RUNS.expiry")\"}}"
)");
  client::CredentialSource source(
      value_or_throw(
          load_config("{server: 'https://a.test'}",
                      "{exec: {apiVersion: client.authentication.k8s.io/v1, command: ./bin/plugin, "
                      "args: [run], env: [{name: RUNS, value: " +
                          files_.get_path("runs") + "}]}}"))
          .user);
  files_.write_file("runs.expiry", "2001-01-01T00:00:00Z");
  EXPECT_EQ(value_or_throw(source.get_credentials())->authorization, "Bearer run-1");
  files_.write_file("runs.expiry", "2999-01-01T00:00:00Z");
  const auto second = value_or_throw(source.get_credentials());
  EXPECT_EQ(second->authorization, "Bearer run-2");
  EXPECT_EQ(value_or_throw(source.get_credentials()), second);

  // When several concurrent requests are rejected, the token is renewed once.
  EXPECT_TRUE(source.invalidate_credentials(second));
  EXPECT_EQ(value_or_throw(source.get_credentials())->authorization, "Bearer run-3");
  EXPECT_TRUE(source.invalidate_credentials(second));
  EXPECT_EQ(value_or_throw(source.get_credentials())->authorization, "Bearer run-3");
}

TEST_F(Kubeconfig, DuplicateKeysAndLaterDocumentsAndUndefinedUsersAreReadAsInKubectl) {
  const client::Connection connection =
      value_or_throw(client::load_connection({.kubeconfig = files_.write_file("config", R"(
apiVersion: v1
kind: Config
current-context: overridden
current-context: c
contexts: [{name: c, context: {cluster: c, user: undefined}}]
clusters: [{name: c, cluster: {server: "https://a.test", server: "https://b.test"}}]
---
users: [{name: undefined, user: {token: ignored}}]
)")}));
  EXPECT_EQ(connection.server.host, "b.test");
  EXPECT_EQ(connection.user.token, "");
}

TEST_F(Kubeconfig, AUserInTheServerUrlReplacesTheToken) {
  const client::Connection connection =
      value_or_throw(load_config("{server: 'https://me:p%40ss@a.test'}", "{token: unused}"));
  EXPECT_EQ(
      value_or_throw(client::CredentialSource(connection.user).get_credentials())->authorization,
      "Basic " + encode_base64("me:p@ss"));
}

TEST_F(Kubeconfig, TheDefaultNamespaceInAPodIsThePods) {
  files_.write_file("ca.crt", "authority");
  files_.write_file("token", "token");
  files_.write_file("namespace", "mounted\n");
  const auto get_namespace = [&](const std::string& context) {
    const std::string config =
        context.empty() ? ""
                        : "{current-context: c, clusters: [{name: c, cluster: {server: a.test}}], "
                          "contexts: [{name: c, context: " +
                              context + "}]}";
    return value_or_throw(
               client::load_connection({.kubeconfig = files_.write_file("config", config),
                                        .service_account = files_.get_path()}))
        .namespace_name;
  };
  EXPECT_EQ(get_namespace("{cluster: c}"), "default");
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
  EXPECT_EQ(get_namespace(""), "mounted");
  EXPECT_EQ(get_namespace("{cluster: c}"), "mounted");
  EXPECT_EQ(get_namespace("{cluster: c, namespace: default}"), "default");
  setenv("POD_NAMESPACE", "variable", 1);
  EXPECT_EQ(get_namespace(""), "variable");
}

TEST_F(Kubeconfig, AFailingPluginIsRunAgain) {
  files_.write_script("plugin", R"(
echo x >> "$0.runs"
case $(wc -l < "$0.runs") in 1 | 3 | 4 | 5 | 6) exit 1 ;; esac
echo '{"apiVersion": "v", "status": {"token": "t"}}'
)");
  client::CredentialSource source(
      value_or_throw(
          load_config("{server: 'https://a.test'}", "{exec: {apiVersion: v, command: ./plugin}}"))
          .user);
  source.invalidate_credentials(value_or_throw(source.get_credentials()));
  EXPECT_EQ(value_or_throw(source.get_credentials())->authorization, "Bearer t");
  EXPECT_EQ(std::ranges::count(value_or_throw(read_file(files_.get_path("plugin.runs"))), 'x'), 7);
}

TEST(Proxy, NoProxyMatchesAsInGo) {
  const auto is_bypassed = [](const std::string& url, std::string_view no_proxy) {
    return client::is_proxy_bypassed(client::parse_endpoint(url).value_or(client::Endpoint()),
                                     no_proxy);
  };
  EXPECT_TRUE(is_bypassed("https://127.0.0.2", ""));
  EXPECT_TRUE(is_bypassed("https://[::1]", ""));
  EXPECT_TRUE(is_bypassed("https://api.corp.test", "other.test, CORP.test"));
  EXPECT_TRUE(is_bypassed("https://api.corp.test", "*.corp.test"));
  EXPECT_TRUE(is_bypassed("https://192.0.2.200:6443", "192.0.2.128/25"));
  EXPECT_TRUE(is_bypassed("https://corp.test:6443", "corp.test:6443"));
  EXPECT_FALSE(is_bypassed("https://corp.test", ".corp.test"));
  EXPECT_FALSE(is_bypassed("https://mycorp.test", "corp.test"));
  EXPECT_FALSE(is_bypassed("https://192.0.2.100", "192.0.2.128/25"));
  EXPECT_FALSE(is_bypassed("https://corp.test", "corp.test:6443"));
}

}  // namespace
}  // namespace crdsmith::testing
