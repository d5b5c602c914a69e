#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "client/config/connection.hpp"

namespace crdsmith::client {

struct ConfigOptions {
  std::string kubeconfig;  // Empty means KUBECONFIG, or else ~/.kube/config.
  std::string context;     // Empty means current-context.
  std::string kuberc;      // Empty means KUBERC, or else ~/.kube/kuberc.
  std::string as_user;
  std::vector<std::string> as_groups;
  std::filesystem::path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Loads the kubeconfig as kubectl does. In a pod without a kubeconfig, uses the service account.
Result<Connection> load_connection(const ConfigOptions& options);

}  // namespace crdsmith::client
