#include "cli/commands/rollout_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <ranges>

#include "cli/output/check_report.hpp"
#include "operations/cluster_json.hpp"

namespace crdsmith::cli {
namespace {

using rollout::Action;
using rollout::Report;

constexpr std::size_t kMaxShownChangeCount = 20;

void print_crd_result(const Report& report, bool is_dry_run) {
  const bool is_idle = report.is_skipped || report.action == Action::None;
  const TextStyle text_style = report.error ? TextStyle::Failure
                               : is_idle    ? TextStyle::Faint
                                            : TextStyle::Success;
  const std::string result = operations::format_report_result(report);
  const char* dry_run_prefix = is_dry_run && result != "failed" ? "would be " : "";
  std::vector<std::string> counts;
  if (report.rewritten_count > 0) {
    counts.push_back(fmt::format("{} of {} {}rewritten",
                                 std::min(report.rewritten_count, report.object_count),
                                 format_count(report.object_count, "object"), dry_run_prefix));
  }
  if (report.dependent_count > 0 && !report.error) {
    counts.push_back(fmt::format("{} {}updated", format_count(report.dependent_count, "dependent"),
                                 dry_run_prefix));
  }
  print_line(Stream::Results,
             fmt::format("{} {}{}{}{}", escape_text(report.crd),
                         apply_style(Stream::Results, text_style, dry_run_prefix + result),
                         counts.empty() ? "" : ": ", join_strings(counts),
                         is_dry_run ? " (dry run)" : ""));
  for (const rollout::FindingGroup& group : report.findings.get_groups()) {
    print_line(Stream::Results, escape_text("  " + group.to_string()));
  }
}

// Returns true if `change` affects any object, or if the affected objects could not be counted.
bool may_affect_objects(const compat::Finding& change) { return change.object_count != 0; }

void print_plan(const Report& report, Stream stream) {
  const auto print_indented = [&](const std::string& line) {
    print_line(stream, escape_text("    " + line));
  };
  print_line(stream, escape_text(fmt::format("  {} {}", operations::get_action_verb(report.action),
                                             report.crd)));
  for (int number = 1; const std::string& step : report.steps)
    print_indented(fmt::format("{}. {}", number++, step));
  for (const std::string& item : report.unverified) print_indented("not verified: " + item);
  std::size_t count = 0;
  for (const compat::Finding& change :
       report.breaking_changes | std::views::filter(may_affect_objects)) {
    if (++count <= kMaxShownChangeCount)
      print_indented(fmt::format("{}: {}", get_class_name(change.kind), format_finding(change)));
  }
  if (count > kMaxShownChangeCount) {
    print_indented(
        fmt::format("and {} more; crdsmith check lists them", count - kMaxShownChangeCount));
  }
}

void print_plans(std::span<const Report> reports, const ClusterSession& cluster,
                 PlanDisplay plan_display, Stream stream) {
  const auto is_shown = [&](const Report& report) {
    return plan_display == PlanDisplay::Always ||
           (plan_display == PlanDisplay::IfBreaking &&
            std::ranges::any_of(report.breaking_changes, may_affect_objects));
  };
  if (std::ranges::none_of(reports, is_shown)) return;
  cluster.suspend_display([&] {
    print_line(stream, cluster.context.empty() ? "Plan:"
                                               : escape_text("Plan for " + cluster.context + ":"));
    for (const Report& report : reports) print_plan(report, stream);
  });
}

ClusterOutcome print_rollout_result(const operations::RolloutResult& result,
                                    const ClusterSession& cluster, Format format, bool is_dry_run) {
  ClusterOutcome outcome;
  if (format == Format::Json)
    outcome.json = operations::serialize_rollout_result(result, is_dry_run);
  for (const Report& report : result.reports) {
    if (format == Format::Text) print_crd_result(report, is_dry_run);
    if (!report.error) continue;
    print_error(cluster.add_context_prefix(report.crd), *report.error);
    outcome.exit_code = std::max<int>(outcome.exit_code, std::to_underlying(report.error->kind));
  }
  if (result.reports.empty()) cluster.print_note("No CRD is selected, so there is nothing to do.");
  if (outcome.exit_code == std::to_underlying(Error::Kind::Refused) && !is_dry_run &&
      std::ranges::any_of(result.reports, &Report::is_skipped)) {
    cluster.print_note("The cluster is unchanged.");
  }
  if (result.backup_object_count > 0) cluster.print_note(result.format_backup_note());
  return outcome;
}

}  // namespace

Result<int> run_rollout(const GlobalFlags& flags, const operations::RolloutRequest& request,
                        const rules::RuleFiles& rules, PlanDisplay plan_display,
                        const operations::RolloutFunction& function) {
  const bool is_dry_run = request.options.dry_run;
  return run_operation_on_clusters(
      flags, [&](const ClusterSession& cluster) -> Result<OutcomePrinter> {
        operations::ClusterEnvironment environment{cluster.client, cluster.observer};
        environment.observer.on_plan = [&](std::span<const Report> reports) {
          print_plans(reports, cluster, is_dry_run ? PlanDisplay::Always : plan_display,
                      flags.format == Format::Text ? Stream::Results : Stream::Diagnostics);
        };
        operations::RolloutResult result = TRY(operations::execute_rollout(
            environment, {request.options, cluster.get_backup_file(request.backup_file)}, rules,
            function));
        return [&, result = std::move(result)] {
          return print_rollout_result(result, cluster, flags.format, is_dry_run);
        };
      });
}

}  // namespace crdsmith::cli
