#include "cli/flags/rollout_flags.hpp"

#include "cli/flags/options.hpp"
#include "operations/cluster_options.hpp"

namespace crdsmith::cli {

void add_dependents_flag(CLI::App& app, std::vector<std::string>& dependent_types) {
  add_list_option(app, "--dependents", "TYPE,...", dependent_types,
                  "The resource types to scan for ownerReferences, such as secrets,jobs.batch; or "
                  "all, or none (default: all)")
      ->delimiter(',');
}

void add_rollout_flags(CLI::App& app, operations::RolloutRequest& request,
                       std::vector<std::string>& rules) {
  rollout::RunOptions& options = request.options;
  add_list_option(app, "--rules", "PATH", rules,
                  "Rules files or directories, with field rules and conversion steps; repeats");
  add_boolean_flag(app, "--dry-run", options.dry_run,
                   "Run the checks and print the plan without changing the cluster");
  add_list_callback(
      app, "--allow-loss", "PATH",
      "Allow objects to lose this field or its field managers, and back them up first; repeats",
      [&](const std::vector<std::string>& texts) {
        const auto paths = operations::parse_loss_paths(texts);
        if (!paths) throw CLI::ValidationError(paths.error().message);
        options.allowed_loss.paths = *paths;
      });
  add_boolean_flag(app, "--allow-data-loss", options.allowed_loss.is_any_allowed,
                   "Apply --allow-loss to every path");
  add_string_callback(app, "--backup", "FILE", "The backup file (default: crdsmith-backup-*.json)",
                      [&](const std::string& file) { request.backup_file = file; });
  add_dependents_flag(app, options.dependent_types);
  add_duration_option(app, "--settle",
                      "How long writes may still use the old storage version after it changes "
                      "(default: derived from the cluster's API servers and webhooks)",
                      [&](Duration settle) { options.settle = settle; });
  add_duration_option(app, "--timeout",
                      "The timeout for the Established condition, a Deployment's rollout or a "
                      "StorageVersionMigration (default 1m)",
                      [&](Duration timeout) { options.timeout = timeout; });
  app.add_option("--max-request-bytes,--max-crd-bytes", options.max_request_bytes,
                 "The --max-request-bytes of the cluster's etcd (default 1572864)");
}

std::array<CLI::Option*, 2> add_crd_selector_flags(CLI::App& app, rollout::CrdSelector& selector) {
  CLI::Option* names = add_list_option(app, "crd", "", selector.names, "CRD names, as PLURAL.GROUP")
                           ->allow_extra_args();
  CLI::Option* labels = add_string_option(app, "-l,--selector", "SELECTOR", selector.label_selector,
                                          "Select CRDs by this label selector");
  return {names, labels->excludes(names)};
}

}  // namespace crdsmith::cli
