#include "cli/commands/cluster_session.hpp"
#include "cli/commands/rollout_runner.hpp"
#include "cli/flags/rollout_flags.hpp"
#include "rollout/operations.hpp"
#include "rules/rule_file.hpp"

namespace crdsmith::cli {
namespace {

using rollout::Shard;

Result<Shard> parse_shard(const std::string& argument) {
  const std::string text = argument.contains('/')
                               ? argument
                               : get_environment_variable("JOB_COMPLETION_INDEX") + "/" + argument;
  const std::size_t slash = text.find('/');
  const auto index = parse_number<std::uint32_t>(text.substr(0, slash));
  const auto count = parse_number<std::uint32_t>(text.substr(slash + 1));
  if (index && count && *index < *count) return Shard{*index, *count};
  return make_bad_input_error(
      "--shard " + text + ": there is no such shard",
      "write I/N with I from 0 to N-1, or only N where JOB_COMPLETION_INDEX gives I");
}

struct MigrateCommand {
  Result<int> run(const GlobalFlags& flags) const {
    if (selector.names.empty() && selector.label_selector.empty() && !selects_all) {
      return make_bad_input_error("no CRD is named", "pass CRD names, -l SELECTOR or --all");
    }
    const auto rule_files = TRY(rules::RuleFiles::read(rules));
    const Shard shard = shard_text ? TRY(parse_shard(*shard_text)) : Shard();
    return run_rollout(
        flags, request, rule_files, PlanDisplay::InDryRun, [&](rollout::RolloutContext& context) {
          return rollout::migrate_crds(context, selector, rewrites_all_objects, shard);
        });
  }

  rollout::CrdSelector selector;
  operations::RolloutRequest request;
  std::vector<std::string> rules;
  std::optional<std::string> shard_text;
  bool selects_all = false;
  bool rewrites_all_objects = false;
};

}  // namespace

Subcommand add_migrate_command(CLI::App& program) {
  const auto command = std::make_shared<MigrateCommand>();
  CLI::App* app = program.add_subcommand(
      "migrate", "Rewrite objects and their managedFields in the storage version");
  app->footer("Example: crdsmith migrate widgets.example.com --concurrency 8");
  const auto selectors = add_crd_selector_flags(*app, command->selector);
  add_boolean_flag(*app, "--all", command->selects_all, "Select every CRD in the cluster")
      ->excludes(selectors[0], selectors[1]);
  add_boolean_flag(*app, "--force", command->rewrites_all_objects,
                   "Rewrite every object, even if the CRD's status shows no old stored version");
  add_string_callback(
      *app, "--shard", "[I/]N",
      "Migrate only shard I of N of the CRDs, counting from 0 (default I: JOB_COMPLETION_INDEX)",
      [command](const std::string& text) { command->shard_text = text; });
  add_rollout_flags(*app, command->request, command->rules);
  return {app, [command](const GlobalFlags& flags) { return command->run(flags); },
          ClusterScope::MultipleClusters};
}

}  // namespace crdsmith::cli
