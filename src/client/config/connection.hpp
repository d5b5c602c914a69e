#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "value/value.hpp"

namespace crdsmith::client {

// A client-go credential plugin, as used by EKS, GKE and AKS.
struct ExecPlugin {
  enum class Interactive : std::uint8_t { Never, IfAvailable, Always };

  std::vector<std::string> command;
  std::map<std::string, std::string> environment_variables;
  std::string api_version;
  std::string install_hint;
  std::string kuberc;  // The file of the plugin policy. Empty means the default.
  Interactive interactive = Interactive::IfAvailable;
  Value cluster_info;  // Null unless `provideClusterInfo` is true.
};

// The credentials of a kubeconfig user. They must never appear in a message.
struct User {
  std::string token;
  std::filesystem::path token_file;
  std::string username;
  std::string password;
  std::string certificate;  // PEM-encoded.
  std::string key;          // PEM-encoded.
  std::optional<ExecPlugin> exec;
};

struct Endpoint {
  std::string scheme;
  std::string host;  // An IPv6 address keeps its brackets.
  std::string port;
  std::string path_prefix;

  std::string get_authority() const { return host + ":" + port; }
  std::string get_url() const { return scheme + "://" + get_authority() + path_prefix; }
};

// The address, TLS settings and credentials for one API server.
struct Connection {
  Endpoint server;
  std::string certificate_authority;  // PEM. Empty means the host's trust store.
  std::string tls_server_name;
  bool skip_verification = false;
  bool compress = true;
  std::string proxy;  // Empty means no proxy. The URL may contain a password.
  User user;
  std::vector<std::string> impersonation_headers;
  std::string namespace_name = "default";
};

}  // namespace crdsmith::client
