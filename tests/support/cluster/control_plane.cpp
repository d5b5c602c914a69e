#include "support/cluster/control_plane.hpp"

#include <fmt/format.h>

#include "base/byte_encoding.hpp"
#include "client/transport/backoff.hpp"
#include "encoding/json/json.hpp"
#include "support/network/tcp_proxy.hpp"
#include "support/network/tls.hpp"

namespace crdsmith::testing {

using namespace std::chrono_literals;

namespace {

Value parse_stored_object(const Value& pair) {
  return value_or_throw(parse_json(decode_base64(pair["value"].text()).value_or(""), "etcd"));
}

}  // namespace

void wait_until(const std::string& description, const std::function<bool()>& condition,
                Duration timeout) {
  for (client::Backoff backoff(10ms, 100ms); !condition();) {
    if (!backoff.wait_before_retry(timeout))
      throw std::runtime_error("timed out waiting for " + description);
  }
}

ControlPlane::ControlPlane(std::vector<std::string> server_flags)
    : server_flags_(std::move(server_flags)), etcd_port_(find_free_port()) {
  const std::string clients = fmt::format("http://127.0.0.1:{}", etcd_port_);
  const std::string peers = fmt::format("http://127.0.0.1:{}", find_free_port());
  etcd_.emplace(
      std::vector<std::string>{
          "etcd", "--data-dir=" + files_.get_path("etcd"), "--listen-client-urls=" + clients,
          "--advertise-client-urls=" + clients, "--listen-peer-urls=" + peers,
          "--initial-advertise-peer-urls=" + peers, "--initial-cluster=default=" + peers,
          "--quota-backend-bytes=8000000000"},
      files_.get_path("etcd.log"));
  etcd_client_ = std::make_unique<client::HttpApiClient>(
      client::Connection{.server = {"http", "127.0.0.1", std::to_string(etcd_port_)}});
  make_certificates();
  files_.write_file("tokens.csv",
                    fmt::format("{},admin,1,system:masters\n{},bob,2\n", kAdminToken, kBobToken));
  port_ = add_server();
  admin_ = std::make_unique<client::HttpApiClient>(make_connection());
}

void ControlPlane::make_certificates() const {
  issue_certificate(files_, "ca", "/CN=test CA");
  issue_certificate(files_, "server", "/CN=server", "ca",
                    fmt::format("IP:127.0.0.1,DNS:{}", kServerName));
  issue_certificate(files_, "client", "/CN=carol/O=system:masters", "ca");
}

std::vector<std::string> ControlPlane::build_server_command(int port, int etcd_port) const {
  const std::string server_override = get_environment_variable("CRDSMITH_APISERVER");
  std::vector<std::string> command = {
      server_override.empty() ? "kube-apiserver" : server_override,
      fmt::format("--etcd-servers=http://127.0.0.1:{}", etcd_port),
      fmt::format("--secure-port={}", port),
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      "--cert-dir=" + files_.get_path(),
      "--tls-cert-file=" + files_.get_path("server.crt"),
      "--tls-private-key-file=" + files_.get_path("server.key"),
      "--client-ca-file=" + files_.get_path("ca.crt"),
      "--service-account-key-file=" + files_.get_path("server.crt"),
      "--service-account-signing-key-file=" + files_.get_path("server.key"),
      "--service-account-issuer=crdsmith-test",
      "--token-auth-file=" + files_.get_path("tokens.csv"),
      "--authorization-mode=RBAC",
      "--service-cluster-ip-range=10.0.0.0/24",
  };
  command.append_range(server_flags_);
  return command;
}

void ControlPlane::start_server(int port, int etcd_port) {
  const std::string log = files_.get_path(fmt::format("server-{}.log", port));
  servers_[port].emplace(build_server_command(port, etcd_port), log);
  wait_until_ready(port, log);
}

int ControlPlane::add_server(std::optional<int> etcd_port) {
  const int port = find_free_port();
  start_server(port, etcd_port.value_or(etcd_port_));
  return port;
}

void ControlPlane::restart_server(int port) { start_server(port, etcd_port_); }

std::unique_ptr<Daemon> ControlPlane::start_garbage_collector() const {
  return std::make_unique<Daemon>(
      std::vector<std::string>{"kube-controller-manager", "--kubeconfig=" + write_kubeconfig(),
                               "--controllers=garbagecollector", "--leader-elect=false",
                               "--secure-port=0", "--kube-api-qps=200", "--kube-api-burst=400"},
      files_.get_path("controller-manager.log"));
}

int ControlPlane::get_minor_version() const {
  return std::stoi(value_or_throw(admin_->execute_request({.path = "/version"}))["minor"].text());
}

void ControlPlane::wait_until_ready(int port, const std::string& log) const {
  client::Transport transport(make_connection(port));
  const auto credentials =
      std::make_shared<client::Credentials>(std::string("Bearer ") + kAdminToken);
  const auto responds_ok = [&](const char* path) {
    return transport
               .start_request({"GET",
                               path,
                               {"Authorization: " + credentials->authorization},
                               "",
                               credentials,
                               5s})
               .wait_for_response()
               .status_code == 200;
  };
  try {
    wait_until(
        "kube-apiserver",
        [&] { return responds_ok("/readyz") && responds_ok("/api/v1/namespaces/default"); }, 2min);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}\netcd:\n{}\nkube-apiserver:\n{}", error.what(),
                                         value_or_throw(read_file(files_.get_path("etcd.log"))),
                                         value_or_throw(read_file(log))));
  }
}

client::Connection ControlPlane::make_connection(int port) const {
  return {.server = {"https", "127.0.0.1", std::to_string(port != 0 ? port : port_)},
          .certificate_authority = read_ca_certificate(),
          .user = {.token = kAdminToken}};
}

std::string ControlPlane::write_kubeconfig(int port, const std::string& token) const {
  const std::string name = fmt::format("kubeconfig-{}-{}", port, token.substr(0, token.find('-')));
  if (std::filesystem::exists(files_.get_path(name))) return files_.get_path(name);
  return files_.write_file(name, fmt::format(R"(apiVersion: v1
kind: Config
current-context: test
contexts: [{{name: test, context: {{cluster: test, user: test}}}}]
clusters: [{{name: test, cluster: {{server: "{}", certificate-authority: ca.crt}}}}]
users: [{{name: test, user: {{token: {}}}}}]
)",
                                             make_connection(port).server.get_url(), token));
}

Value ControlPlane::call_etcd(const std::string& method, const Value& body) const {
  return value_or_throw(etcd_client_->execute_request(
      {.method = "POST", .path = "/v3/kv/" + method, .body = to_json(body)}));
}

void ControlPlane::for_each_stored_object(const std::string& group, const std::string& plural,
                                          const std::function<void(Value)>& visit) const {
  constexpr int kPageSize = 100;
  const std::string prefix = fmt::format("/registry/{}/{}", group, plural);
  std::string key = prefix + "/";
  for (bool has_more = true; has_more;) {
    const Value page = call_etcd("range", Value::map({{"key", encode_base64(key)},
                                                      {"range_end", encode_base64(prefix + "0")},
                                                      {"limit", kPageSize}}));
    for (const Value& pair : page["kvs"].items()) {
      key = decode_base64(pair["key"].text()).value_or("") + '\0';
      visit(parse_stored_object(pair));
    }
    has_more = page["more"].is_true();
  }
}

std::vector<std::vector<Value>> ControlPlane::read_stored_objects(
    const std::vector<std::string>& prefixes) const {
  Value ranges;
  for (const std::string& prefix : prefixes) {
    const std::string key = "/registry/" + prefix;
    const Value range =
        Value::map({{"key", encode_base64(key)}, {"range_end", encode_base64(key + '\xff')}});
    ranges.append(Value::map({{"request_range", range}}));
  }
  const Value reply = call_etcd("txn", Value::map({{"success", ranges}}));
  std::vector<std::vector<Value>> found;
  for (const Value& response : reply["responses"].items()) {
    std::vector<Value>& objects = found.emplace_back();
    for (const Value& pair : response["response_range"]["kvs"].items()) {
      objects.push_back(parse_stored_object(pair));
    }
  }
  return found;
}

void ControlPlane::delete_stored_object(const std::string& key) const {
  call_etcd("deleterange", Value::map({{"key", encode_base64("/registry/" + key)}}));
}

void ControlPlane::compact_etcd() const {
  const Value put = call_etcd("put", Value::map({{"key", encode_base64("/tick")}}));
  call_etcd("compaction", Value::map({{"revision", put["header"]["revision"]}}));
}

}  // namespace crdsmith::testing
