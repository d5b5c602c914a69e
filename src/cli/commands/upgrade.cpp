#include "cli/commands/install.hpp"

namespace crdsmith::cli {

Subcommand add_upgrade_command(CLI::App& program) {
  const auto command = std::make_shared<InstallCommand>();
  CLI::App* app = program.add_subcommand(
      "upgrade", "Apply CRDs, migrate their objects, then remove the old versions");
  app->footer("Example: crdsmith upgrade -f v1.2.0/crds --dry-run");
  command->add_flags(*app);
  add_boolean_flag(*app, "--reverse", command->install_options.reverses_paused_upgrade,
                   "Return the CRDs that an interrupted upgrade left paused to their old version");
  return {app,
          [command](const GlobalFlags& flags) {
            return command->run(flags, rollout::upgrade_crds, PlanDisplay::Always);
          },
          ClusterScope::MultipleClusters};
}

}  // namespace crdsmith::cli
