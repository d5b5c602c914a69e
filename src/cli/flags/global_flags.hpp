#pragma once

#include <CLI/CLI.hpp>
#include <memory>
#include <string>
#include <vector>

#include "cli/output/console.hpp"
#include "client/config/kubeconfig.hpp"
#include "client/http_api_client.hpp"

namespace crdsmith::cli {

// The --help section of the flags that configure the connection to a cluster.
inline constexpr const char* kConnectionGroup = "Connection options";

// The flags that every command accepts, before or after the command name.
struct GlobalFlags {
  Format format = Format::Text;
  std::string format_name = "text";  // The value of -o, which may be one of `extra_formats`.
  client::ConfigOptions config;
  std::vector<std::string>
      contexts;  // The distinct values of --context; `config` has the last value.
  client::ClientOptions client;

  Result<std::unique_ptr<client::HttpApiClient>> create_client() const;
};

// How many clusters a command can connect to.
enum class ClusterScope : std::uint8_t { SingleCluster, MultipleClusters, NoCluster };

void add_global_flags(CLI::App& app, GlobalFlags& flags, ClusterScope cluster_scope,
                      const std::vector<std::string>& extra_formats);

}  // namespace crdsmith::cli
