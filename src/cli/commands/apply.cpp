#include "cli/commands/install.hpp"

namespace crdsmith::cli {

Subcommand add_apply_command(CLI::App& program) {
  const auto command = std::make_shared<InstallCommand>();
  CLI::App* app = program.add_subcommand("apply", "Install or update CRDs");
  app->footer("Example: crdsmith apply -f config/crd --label team=storage");
  command->add_flags(*app);
  return {app,
          [command](const GlobalFlags& flags) {
            return command->run(flags, rollout::apply_crds, PlanDisplay::IfBreaking);
          },
          ClusterScope::MultipleClusters};
}

}  // namespace crdsmith::cli
