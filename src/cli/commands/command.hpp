#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/flags/global_flags.hpp"
#include "cli/flags/options.hpp"

namespace crdsmith::cli {

struct Subcommand {
  CLI::App* app;
  std::function<Result<int>(const GlobalFlags&)> run;  // Returns the exit code.
  ClusterScope cluster_scope = ClusterScope::SingleCluster;
  std::vector<std::string> extra_formats;  // The values of -o other than text and json.
};

Subcommand add_apply_command(CLI::App& program);
Subcommand add_check_command(CLI::App& program);
Subcommand add_controller_gen_command(CLI::App& program);
Subcommand add_convert_command(CLI::App& program);
Subcommand add_decorate_command(CLI::App& program);
Subcommand add_gen_command(CLI::App& program);
Subcommand add_migrate_command(CLI::App& program);
Subcommand add_normalize_command(CLI::App& program);
Subcommand add_owners_command(CLI::App& program);
Subcommand add_patch_command(CLI::App& program);
Subcommand add_resolve_command(CLI::App& program);
Subcommand add_restore_command(CLI::App& program);
Subcommand add_serve_command(CLI::App& program);
Subcommand add_status_command(CLI::App& program);
Subcommand add_upgrade_command(CLI::App& program);
Subcommand add_validate_command(CLI::App& program);

}  // namespace crdsmith::cli
