#include "operations/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/command.hpp"
#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/flags/rules_flags.hpp"
#include "cli/output/check_report.hpp"
#include "cli/output/file_changes.hpp"
#include "registry/crd_change.hpp"

namespace crdsmith::cli {
namespace {

struct CheckCommand {
  bool is_failure(const compat::Finding& finding) const {
    return fail_on.empty() ? !finding.is_harmless
                           : registry::matches_finding_classes(finding, fail_on);
  }

  Result<int> run_command(const GlobalFlags& flags) const {
    if (request.updates_baseline) TRY(require_file_inputs({request.baseline_file}));
    const operations::CheckResult result =
        TRY(operations::check_crds(request, [&] { return flags.create_client(); }, print_note));
    if (const std::size_t unused_count = result.baseline_matches.unused_entry_count;
        unused_count > 0) {
      print_line(Stream::Diagnostics,
                 escape_text(fmt::format(
                     "warning: {} has {} that nothing matches; --update-baseline removes them",
                     request.baseline_file, format_count(unused_count, "entry", "entries"))));
    }
    const auto is_failing = [this](const compat::Finding& finding) { return is_failure(finding); };
    const CheckReport report{result.findings, is_failing, result.new_crds, result.old_crd_count,
                             result.baseline_matches.accepted_count};
    TRY(report.print_report(flags.format_name));
    return std::ranges::any_of(result.findings, is_failing)
               ? std::to_underlying(Error::Kind::Refused)
               : 0;
  }

  operations::CheckRequest request;
  std::vector<std::string> fail_on;
};

}  // namespace

Subcommand add_check_command(CLI::App& program) {
  const auto command = std::make_shared<CheckCommand>();
  operations::CheckRequest& request = command->request;
  CLI::App* app =
      program.add_subcommand("check", "Report the breaking changes between two releases of CRDs");
  app->footer("Example: crdsmith check git:main:config/crd config/crd");
  app->add_option("OLD", request.old_input,
                  "The old CRDs: a file, a directory, git:REF:PATH or cluster")
      ->type_name("")
      ->required();
  app->add_option("NEW", request.new_input,
                  "The new CRDs: a file, a directory, git:REF:PATH or cluster")
      ->type_name("")
      ->required();
  app->add_option("--objects", request.object_inputs,
                  "Count the objects that each finding affects: files, directories or cluster; "
                  "repeats")
      ->type_name("PATH")
      ->allow_extra_args(false);
  add_rules_flag(*app, request.rule_inputs, "Field rules and conversion steps of the new CRDs");
  app->add_option("--fail-on", command->fail_on,
                  "The finding classes that cause exit code 1 (default: all except harmless)")
      ->type_name("CLASS")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::IsMember(
          {"rejects", "prunes", "changes", "ownership", "api", "unknown", "harmless", "none"}));
  add_kubernetes_version_flag(*app, request.kubernetes_versions);
  CLI::Option* baseline_option =
      app->add_option("--baseline", request.baseline_file, "Omit the findings that this file lists")
          ->type_name("FILE");
  app->add_flag("--update-baseline", request.updates_baseline,
                "Write all findings to the baseline file")
      ->needs(baseline_option);
  return {app,
          [command](const GlobalFlags& flags) { return command->run_command(flags); },
          ClusterScope::SingleCluster,
          {"markdown", "sarif", "github"}};
}

}  // namespace crdsmith::cli
