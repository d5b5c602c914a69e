#include "cli/flags/global_flags.hpp"

#include <algorithm>

#include "cli/flags/options.hpp"

namespace crdsmith::cli {
namespace {

void add_connection_flags(CLI::App& app, GlobalFlags& flags, ClusterScope cluster_scope) {
  constexpr std::size_t kMaxConcurrency = 1000;
  add_string_option(app, "--kubeconfig", "FILE", flags.config.kubeconfig,
                    "The kubeconfig file (default: KUBECONFIG, or ~/.kube/config)");
  add_list_callback(app, "--context", "NAME",
                    cluster_scope == ClusterScope::MultipleClusters
                        ? "A kubeconfig context; repeats"
                        : "The kubeconfig context",
                    [&](const std::vector<std::string>& names) {
                      for (const std::string& name : names) {
                        if (!std::ranges::contains(flags.contexts, name))
                          flags.contexts.push_back(name);
                        flags.config.context = name;
                      }
                    });
  add_string_option(app, "--kuberc", "FILE", flags.config.kuberc,
                    "kubectl's preferences, for the credential plugin policy (default: KUBERC, or "
                    "~/.kube/kuberc)");
  add_string_option(app, "--as", "USER", flags.config.as_user, "Impersonate a user");
  add_list_option(app, "--as-group", "GROUP", flags.config.as_groups,
                  "Impersonate a group; repeats");
  add_duration_option(app, "--request-timeout",
                      "The timeout of one request; 0 disables it (default 90s)",
                      [&](Duration timeout) { flags.client.request_timeout = timeout; });
  app.add_option("--concurrency", flags.client.concurrency,
                 "The maximum number of concurrent requests (default 64)")
      ->check(CLI::Range(std::size_t{1}, kMaxConcurrency).description(""));
  app.add_option("--qps", flags.client.requests_per_second,
                 "The maximum number of requests per second (default: unlimited)")
      ->check(CLI::Range(0.0, 1e6).description(""));
}

}  // namespace

Result<std::unique_ptr<client::HttpApiClient>> GlobalFlags::create_client() const {
  return std::make_unique<client::HttpApiClient>(TRY(client::load_connection(config)), client);
}

void add_global_flags(CLI::App& app, GlobalFlags& flags, ClusterScope cluster_scope,
                      const std::vector<std::string>& extra_formats) {
  std::vector<std::string> formats = {"text", "json"};
  formats.append_range(extra_formats);
  const auto store_format = [&](const std::string& name) {
    flags.format = name == "json" ? Format::Json : Format::Text;
    flags.format_name = name;
  };
  restrict_values(
      *add_string_callback(app, "-o,--output", "FORMAT", "The output format", store_format),
      formats);
  if (cluster_scope == ClusterScope::NoCluster) return;
  flags.client.on_warning = [](const std::string& text) {
    print_server_warning("the server", text);
  };
  app.option_defaults()->group(kConnectionGroup);
  add_connection_flags(app, flags, cluster_scope);
  app.option_defaults()->group("OPTIONS");
}

}  // namespace crdsmith::cli
