#include <fmt/format.h>

#include "base/byte_encoding.hpp"
#include "client/config/kubeconfig.hpp"
#include "client/pager.hpp"
#include "client/watch.hpp"
#include "e2e/cluster_test.hpp"
#include "k8s/object_meta.hpp"
#include "support/network/tcp_proxy.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

class Client : public ClusterTest {
 protected:
  std::string format_cluster_config(int port, const std::string& suffix = "") const {
    return fmt::format("server: 'https://127.0.0.1:{}{}', certificate-authority-data: {}", port,
                       suffix, encode_base64(plane_.read_ca_certificate()));
  }

  ProgramOutput run_status(const std::string& cluster, const std::string& user,
                           const std::vector<std::string>& flags = {},
                           const EnvironmentVariables& variables = {}) const {
    std::vector<std::string> arguments = {
        kCrdsmith,
        "status",
        "-l",
        "no=crd",
        "--context",
        "c",
        "--kubeconfig",
        files_.write_file("config",
                          fmt::format("contexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n"
                                      "clusters: [{{name: c, cluster: {{{}}}}}]\n"
                                      "users: [{{name: u, user: {{{}}}}}]\n",
                                      cluster, user))};
    arguments.append_range(flags);
    const ProgramOutput output = run_program(arguments, variables);
    EXPECT_THAT(output.out + output.err, Not(HasSubstr("secret")));
    return output;
  }

  std::string write_exec_plugin(const std::string& script, const std::string& extra = "") const {
    files_.write_script("plugin", script);
    return "exec: {apiVersion: client.authentication.k8s.io/v1, command: ./plugin, " + extra + "}";
  }

  const std::string direct_ = format_cluster_config(plane_.get_port());
  const std::string admin_ = fmt::format("token: {}", ControlPlane::kAdminToken);
};

TEST_F(Client, AuthenticatesByTokenOrCertificate) {
  const std::string certificate =
      value_or_throw(read_file(plane_.get_files().get_path("client.crt")));
  const std::string key = value_or_throw(read_file(plane_.get_files().get_path("client.key")));
  files_.write_file("me/token", std::string(ControlPlane::kAdminToken) + "\r\n");
  files_.write_file("me/crt", certificate);
  files_.write_file("me/key", key);
  EXPECT_THAT(run_status(direct_, "tokenFile: me/token"), ExitsWith(0));
  EXPECT_THAT(run_status(direct_, "client-certificate: me/crt, client-key: me/key"), ExitsWith(0));
  EXPECT_THAT(run_status(direct_, fmt::format("client-certificate-data: {}, client-key-data: {}",
                                              encode_base64(certificate), encode_base64(key))),
              ExitsWith(0));
  EXPECT_THAT(run_status(direct_, "token: wrong-secret"), ExitsWithOutput(3, "401"));
}

TEST_F(Client, VerifiesTheServerUnlessInsecureSkipTlsVerifyIsSet) {
  const std::string bare = fmt::format("server: 'https://127.0.0.1:{}'", plane_.get_port());
  const EnvironmentVariables ca_environment = {
      {"SSL_CERT_FILE", plane_.get_files().get_path("ca.crt")}};
  EXPECT_THAT(run_status(bare, admin_), ExitsWithOutput(3, "certificate"));
  EXPECT_THAT(run_status(bare, admin_, {}, ca_environment), ExitsWith(0));
  EXPECT_THAT(run_status(bare + ", insecure-skip-tls-verify: true", admin_), ExitsWith(0));
  // If the kubeconfig specifies a certificate authority, no other CA is trusted.
  EXPECT_THAT(
      run_status(bare + ", certificate-authority: " + plane_.get_files().get_path("client.crt"),
                 admin_, {}, ca_environment),
      ExitsWithOutput(3, "certificate"));
  EXPECT_THAT(run_status(direct_ + ", tls-server-name: " + ControlPlane::kServerName, admin_),
              ExitsWith(0));
  EXPECT_THAT(run_status(direct_ + ", tls-server-name: wrong.test", admin_),
              ExitsWithOutput(3, "wrong.test"));
}

TEST_F(Client, TrustsEveryCertificateInSslCertDir) {
  files_.write_file("trusted/any-name", plane_.read_ca_certificate());
  files_.write_file("trusted/README", "Not a certificate.");
  const std::string directories = files_.get_path("absent") + ":" + files_.get_path("trusted");
  EXPECT_THAT(run_status(fmt::format("server: 'https://127.0.0.1:{}'", plane_.get_port()), admin_,
                         {}, {{"SSL_CERT_DIR", directories}}),
              ExitsWith(0));
}

TEST_F(Client, FollowsARedirectWithinTheServer) {
  const FaultProxy gateway(plane_, [](ServerRequest request, const auto& forward) {
    if (!request.target.starts_with("/moved/")) {
      return ServerResponse{302, "", {{"Location", "/moved" + request.target}}};
    }
    request.target.erase(0, std::string_view("/moved").size());
    return forward(request);
  });
  EXPECT_THAT(run_status(format_cluster_config(gateway.get_port()) +
                             ", tls-server-name: " + ControlPlane::kServerName,
                         admin_),
              ExitsWith(0));
  // A write keeps its method and body, and a watch is redirected too.
  client::HttpApiClient client(plane_.make_connection(gateway.get_port()));
  const client::Resource namespaces{"v1", "namespaces"};
  client::Watch watch(client, namespaces,
                      k8s::get_resource_version(value_or_throw(
                          client.execute_request({.path = namespaces.format_path()}))));
  value_or_throw(client.execute_request({.method = "POST",
                                         .path = namespaces.format_path(),
                                         .body = R"({"metadata": {"name": "redirected"}})"}));
  const auto event = value_or_throw(watch.read_next_event(Clock::now() + 20s));
  EXPECT_EQ(event ? k8s::get_name(event->object) : "", "redirected");
}

TEST_F(Client, SendsNoCredentialsToAnotherOriginOnARedirect) {
  std::atomic<int> request_count = 0;
  const HttpServer login_page(plane_, [&](const ServerRequest& request) {
    ++request_count;
    EXPECT_FALSE(request.headers.contains("authorization"));
    EXPECT_FALSE(request.headers.contains("impersonate-user"));
    return ServerResponse{200, ""};
  });
  const auto run_redirected_status = [&](int port, const std::string& user) {
    const HttpServer gateway(plane_, [&](const ServerRequest& request) {
      return ServerResponse{
          307, "", {{"Location", fmt::format("https://127.0.0.1:{}{}", port, request.target)}}};
    });
    return run_status(format_cluster_config(gateway.get_port()), user);
  };
  EXPECT_THAT(run_redirected_status(login_page.get_port(), admin_ + ", as: dave"),
              ExitsWithOutput(3, "did not accept it without credentials"));
  EXPECT_GT(request_count, 0);
  // The API server would accept this client certificate.
  EXPECT_THAT(run_redirected_status(plane_.get_port(),
                                    fmt::format("client-certificate: {}, client-key: {}",
                                                plane_.get_files().get_path("client.crt"),
                                                plane_.get_files().get_path("client.key"))),
              ExitsWithOutput(3, "did not accept it without credentials"));
}

TEST_F(Client, StopsARedirectLoop) {
  const HttpServer gateway(plane_, [](const ServerRequest&) {
    return ServerResponse{308, "", {{"Location", "/loop?token=secret"}}};
  });
  EXPECT_THAT(run_status(format_cluster_config(gateway.get_port()), admin_),
              ExitsWithOutput(3, "more than 10 times"));
}

TEST_F(Client, PrintsEachWarningOfTheServerOnce) {
  Value crd = widgets_.build_crd({{"v1"}}, "v1");
  Value& version = crd.ensure("spec").ensure("versions").items().front();
  version.ensure("deprecated") = true;
  version.ensure("deprecationWarning") = R"(use "v2", not v1)";
  widgets_.install_crd(crd);
  widgets_.apply_widgets("v1", 3);
  const ProgramOutput output = run_crdsmith({"status", k8s::get_name(crd)});
  EXPECT_EQ(output.err, "warning from the server: use \"v2\", not v1\n");
}

TEST_F(Client, ObeysTheCredentialPluginPolicy) {
  const std::string kuberc = files_.write_file(
      "kuberc",
      "{apiVersion: kubectl.config.k8s.io/v1, kind: Preference, credentialPluginPolicy: DenyAll}");
  const std::string user = write_exec_plugin(R"(touch "$0.ran")");
  EXPECT_THAT(run_status(direct_, user, {"--kuberc", kuberc}), ExitsWithOutput(2, "DenyAll"));
  EXPECT_THAT(run_status(direct_, user, {}, {{"KUBERC", kuberc}}), ExitsWithOutput(2, "DenyAll"));
  EXPECT_FALSE(std::filesystem::exists(files_.get_path("plugin.ran")));
  EXPECT_THAT(run_status(direct_, admin_, {"--kuberc", kuberc}), ExitsWith(0));
}

TEST_F(Client, Impersonates) {
  EXPECT_THAT(run_status(direct_, admin_, {"--as", "dave"}),
              ExitsWithOutput(3, "User \"dave\" cannot list"));
  EXPECT_THAT(run_status(direct_, admin_, {"--as", "dave", "--as-group", "system:masters"}),
              ExitsWith(0));
  EXPECT_THAT(run_status(direct_, admin_, {"--as", "dave\r\nImpersonate-Group: system:masters"}),
              ExitsWithOutput(2, "control character"));
}

TEST_F(Client, RenewsARejectedTokenThroughThePlugin) {
  const std::string user = write_exec_plugin(fmt::format(R"(
token=expired-secret
[ -e "$0.info" ] && token={}
printf %s "$KUBERNETES_EXEC_INFO" > "$0.info"
echo '{{"apiVersion": "client.authentication.k8s.io/v1", "status": {{"token": "'$token'"}}}}'
)",
                                                         ControlPlane::kAdminToken),
                                             "provideClusterInfo: true");
  EXPECT_THAT(run_status(direct_, user), ExitsWith(0));
  const Value info = from_yaml(value_or_throw(read_file(files_.get_path("plugin.info"))));
  EXPECT_EQ(info["spec"]["cluster"]["server"].text(), plane_.make_connection().server.get_url());
  EXPECT_EQ(info["spec"]["interactive"], Value(false));
}

TEST_F(Client, UsesACertificateFromAnExecPlugin) {
  Value credential = from_yaml("apiVersion: client.authentication.k8s.io/v1");
  credential.ensure("status") = Value::map(
      {{"clientCertificateData",
        value_or_throw(read_file(plane_.get_files().get_path("client.crt")))},
       {"clientKeyData", value_or_throw(read_file(plane_.get_files().get_path("client.key")))}});
  EXPECT_THAT(run_status(direct_, write_exec_plugin("cat " + save_document(credential))),
              ExitsWith(0));
}

TEST_F(Client, ExplainsAFailingPlugin) {
  EXPECT_THAT(run_status(direct_, write_exec_plugin("echo secret; exit 7")),
              ExitsWithOutput(3, "exited with code 7"));
  EXPECT_THAT(run_status(direct_, write_exec_plugin("echo secret")),
              ExitsWithOutput(3, "did not print an ExecCredential"));
  EXPECT_THAT(
      run_status(direct_, "exec: {apiVersion: v, command: no-such-plugin, installHint: get it}"),
      ExitsWithOutput(2, "get it"));
}

TEST_F(Client, FollowsTheRotatingTokenOfAServiceAccount) {
  run_kubectl({"create", "serviceaccount", "first"});
  const auto mount_token = [&](const std::string& account) {
    files_.write_file("token", run_kubectl({"create", "token", account}));
  };
  mount_token("first");
  files_.write_file("ca.crt", plane_.read_ca_certificate());
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  setenv("KUBERNETES_SERVICE_PORT", std::to_string(plane_.get_port()).c_str(), 1);
  client::HttpApiClient client(value_or_throw(client::load_connection(
      {.kubeconfig = files_.write_file("empty", ""), .service_account = files_.get_path()})));
  const auto get_username = [&] {
    return value_or_throw(
               client.execute_request({.method = "POST",
                                       .path = "/apis/authentication.k8s.io/v1/selfsubjectreviews",
                                       .body = "{}"}))["status"]["userInfo"]["username"]
        .text();
  };
  EXPECT_EQ(get_username(), "system:serviceaccount:default:first");

  run_kubectl({"create", "serviceaccount", "second"});
  mount_token("second");
  run_kubectl({"delete", "serviceaccount", "first"});
  // The API server accepts the old token for up to ten more seconds. No request may fail.
  wait_until("the new token",
             [&] { return get_username() == "system:serviceaccount:default:second"; });
}

TEST_F(Client, TunnelsThroughAProxy) {
  const TcpProxy proxy({.target_port = plane_.get_port(), .expects_http_connect = true});
  const std::string cluster =
      fmt::format("{}, tls-server-name: {}, proxy-url: 'http://me:secret@127.0.0.1:", direct_,
                  ControlPlane::kServerName);
  EXPECT_THAT(run_status(cluster + fmt::format("{}'", proxy.get_port()), admin_), ExitsWith(0));
  EXPECT_THAT(proxy.get_connect_requests(),
              HasSubstr(fmt::format("CONNECT 127.0.0.1:{} ", plane_.get_port())));
  EXPECT_THAT(proxy.get_connect_requests(),
              HasSubstr("Proxy-Authorization: Basic " + encode_base64("me:secret")));
  EXPECT_THAT(run_status(cluster + "no-port'", admin_), ExitsWithOutput(3, "cannot reach"));
}

TEST_F(Client, KeepsThePathPrefixAndRequestsCompactJson) {
  const FaultProxy gateway(plane_, [](ServerRequest request, const auto& forward) {
    if (!request.target.starts_with("/k8s/c-1/apis/")) return ServerResponse{.code = 404};
    request.target.erase(0, std::string_view("/k8s/c-1").size());
    ServerResponse reply = forward(request);
    EXPECT_THAT(reply.body, Not(HasSubstr("\n  ")));
    return reply;
  });
  EXPECT_THAT(run_status(format_cluster_config(gateway.get_port(), "/k8s/c-1/"), admin_),
              ExitsWith(0));
}

TEST_F(Client, BacksOffUntilTheServerRecovers) {
  std::atomic<int> attempts = 0;
  const FaultProxy proxy(plane_, [&](const ServerRequest& request, const auto& forward) {
    switch (attempts++) {
      case 0:
        return ServerResponse{
            429, "Too many requests, please try again later.", {{"Retry-After", "1"}}};
      case 1:
        return ServerResponse{500, "{}"};
      case 2:
        return ServerResponse{503, "<html>"};
      case 3:
        return ServerResponse{.drops_connection = true};
      default:
        return forward(request);
    }
  });
  EXPECT_THAT(run_status(format_cluster_config(proxy.get_port()), admin_), ExitsWith(0));
  EXPECT_EQ(attempts, 5);
}

TEST_F(Client, FailsOnAnUnresponsiveOrUnreachableServer) {
  const FaultProxy slow(plane_, [](const ServerRequest& request, const auto& forward) {
    std::this_thread::sleep_for(1s);
    return forward(request);
  });
  EXPECT_THAT(
      run_status(format_cluster_config(slow.get_port()), admin_, {"--request-timeout", "100ms"}),
      ExitsWithOutput(3, "timed out"));
  EXPECT_THAT(run_status(format_cluster_config(find_free_port()), admin_),
              ExitsWithOutput(3, "cannot reach"));
}

// Without the watch cache, the API server can serve old revisions only from etcd's history.
TEST(Expiry, ListsAndWatchesContinueAfterCompaction) {
  const ControlPlane plane({"--watch-cache=false"});
  const Widgets widgets(plane, "expiry.example.com");
  widgets.install_crd(widgets.build_crd({{"v1"}}, "v1"));
  widgets.apply_widgets("v1", 120);

  client::Pager pager(plane.get_admin_client(), {.path = widgets.get_resource("v1").format_path()});
  std::multiset<std::string> listed;
  int empty_pages = 0;
  while (!pager.is_done()) {
    const std::vector<Value> page = value_or_throw(pager.read_next_page());
    for (const Value& object : page) listed.insert(k8s::format_object_name(object));
    if (page.empty()) ++empty_pages;
    plane.compact_etcd();
  }
  EXPECT_GT(empty_pages, 0);
  EXPECT_EQ(listed.size(), 120);
  EXPECT_EQ(std::set(listed.begin(), listed.end()).size(), 120);

  widgets.apply_object("v1", "late", "{}");
  plane.compact_etcd();
  client::Watch watch(plane.get_admin_client(), widgets.get_resource("v1"),
                      pager.get_resource_version());
  bool saw_late = false;
  while (const auto event = value_or_throw(watch.read_next_event(Clock::now() + 20s))) {
    saw_late = k8s::format_object_name(event->object) == "default/late";
    if (saw_late) break;
  }
  EXPECT_TRUE(saw_late);
}

TEST_F(Client, AWatchThatEndsEarlyResumesAtItsLastResourceVersion) {
  widgets_.install_crd(widgets_.build_crd({{"v1"}}, "v1"));
  const std::string start = k8s::get_resource_version(widgets_.apply_object("v1", "before", "{}"));
  for (const char* name : {"a", "b", "c"}) widgets_.apply_object("v1", name, "{}");
  const FaultProxy one_event_each(plane_, [](const ServerRequest& request, const auto& forward) {
    const ServerResponse reply = forward(request);
    std::optional<std::string> line = "";
    while (line == "") line = reply.stream();
    return ServerResponse{.body = line.value_or("") + R"({"type": "ADD)"};
  });
  client::HttpApiClient client(plane_.make_connection(one_event_each.get_port()));
  client::Watch watch(client, widgets_.get_resource("v1"), start);
  for (const char* name : {"default/a", "default/b", "default/c"}) {
    const auto event = value_or_throw(watch.read_next_event(Clock::now() + 20s));
    EXPECT_EQ(event ? k8s::format_object_name(event->object) : "nothing", name);
  }
}

}  // namespace
}  // namespace crdsmith::testing
