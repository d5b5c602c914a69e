#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "client/http_api_client.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {

// A real etcd and kube-apiserver on loopback, which the destructor stops.
class ControlPlane {
 public:
  static constexpr const char* kAdminToken = "admin-secret-token";
  // The token of the user "bob", who has no permissions until a test grants them.
  static constexpr const char* kBobToken = "bob-secret-token";
  // A subject alternative name in the serving certificate, in addition to 127.0.0.1.
  static constexpr const char* kServerName = "kubernetes.test";

  explicit ControlPlane(std::vector<std::string> server_flags = {});

  // Starts another API server on the same etcd, and returns its port.
  int add_server(std::optional<int> etcd_port = std::nullopt);
  // Kills the API server on `port`, starts a new one on the same port, and waits until it is ready.
  void restart_server(int port);

  // Starts kube-controller-manager, which runs until the returned `Daemon` is destroyed. It
  // discovers new versions of a CRD only every 30 seconds.
  std::unique_ptr<Daemon> start_garbage_collector() const;

  // Returns the minor version of the API server: 38 for Kubernetes 1.38.
  int get_minor_version() const;

  int get_port() const { return port_; }
  int get_etcd_port() const { return etcd_port_; }
  // Returns the directory that contains ca.crt, server.crt, server.key, and an admin's client.crt
  // and client.key.
  const TemporaryDirectory& get_files() const { return files_; }
  std::string read_ca_certificate() const {
    return value_or_throw(read_file(files_.get_path("ca.crt")));
  }

  // Returns an admin connection to `port`. If `port` is zero, connects to the first API server.
  client::Connection make_connection(int port = 0) const;
  std::string write_kubeconfig(int port = 0, const std::string& token = kAdminToken) const;
  client::HttpApiClient& get_admin_client() const { return *admin_; }

  // Calls `visit` with each object of `plural` in `group` as it is stored in etcd. The stored
  // apiVersion can be read only from etcd.
  void for_each_stored_object(const std::string& group, const std::string& plural,
                              const std::function<void(Value)>& visit) const;
  // Returns the objects under `/registry/PREFIX` for each of `prefixes`, all read at one revision.
  std::vector<std::vector<Value>> read_stored_objects(
      const std::vector<std::string>& prefixes) const;
  // Deletes `/registry/<key>` from etcd, bypassing the API server.
  void delete_stored_object(const std::string& key) const;
  // Compacts etcd's history, which expires every continue token and old resourceVersion.
  void compact_etcd() const;

 private:
  void make_certificates() const;
  std::vector<std::string> build_server_command(int port, int etcd_port) const;
  void start_server(int port, int etcd_port);
  void wait_until_ready(int port, const std::string& log) const;
  Value call_etcd(const std::string& method, const Value& body) const;

  TemporaryDirectory files_;
  std::vector<std::string> server_flags_;
  int etcd_port_;
  int port_ = 0;
  std::optional<Daemon> etcd_;
  std::map<int, std::optional<Daemon>> servers_;
  std::unique_ptr<client::HttpApiClient> etcd_client_;
  std::unique_ptr<client::HttpApiClient> admin_;
};

// Polls until `condition` returns true. Throws after `timeout`, with `description` in the message.
void wait_until(const std::string& description, const std::function<bool()>& condition,
                Duration timeout = std::chrono::seconds(30));

}  // namespace crdsmith::testing
