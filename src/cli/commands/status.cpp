#include "rollout/status.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/commands/cluster_session.hpp"
#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/flags/rollout_flags.hpp"
#include "cli/output/release_report.hpp"
#include "operations/cluster_json.hpp"
#include "rollout/dependents/dependent_scanner.hpp"

namespace crdsmith::cli {
namespace {

using rollout::CrdStatus;

void print_table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const std::vector<std::string>& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += fmt::format("{:<{}}  ", row[i].empty() ? "-" : row[i], widths[i]);
    }
    print_line(Stream::Results, escape_text(strip_whitespace(line)));
  }
}

void print_status_table(const std::vector<CrdStatus>& statuses) {
  std::vector<std::vector<std::string>> rows = {
      {"NAME", "SERVED", "STORAGE", "STORED", "OBJECTS", "STALE", "MANAGER"}};
  std::vector<std::string> blockers;
  for (const CrdStatus& status : statuses) {
    const auto format_cell = [&](std::size_t number) {
      return status.error ? "?" : std::to_string(number);
    };
    rows.push_back({status.crd, join_strings(status.served_versions, ","), status.storage_version,
                    join_strings(status.stored_versions, ","),
                    format_cell(status.counts.object_count),
                    format_cell(status.counts.stale_entry_count), status.managing_tool});
    for (const auto& [version, reasons] : status.blockers) {
      if (reasons.empty()) continue;
      blockers.push_back(
          fmt::format("  {} {}: {}", status.crd, version, join_strings(reasons, "; ")));
    }
  }
  print_table(rows);
  if (!blockers.empty()) print_line(Stream::Results, "\nWhat blocks removing a version:");
  for (const std::string& line : blockers) print_line(Stream::Results, escape_text(line));
}

struct StatusCommand {
  Result<int> run(const GlobalFlags& flags) const {
    return run_operation_on_clusters(
        flags, [&](const ClusterSession& cluster) -> Result<OutcomePrinter> {
          rollout::ClusterStatus status = TRY(operations::get_cluster_status(
              {cluster.client, cluster.observer}, selector, dependent_types, kubernetes_versions));
          return [&, status = std::move(status)] {
            return print_status(status, cluster, flags.format);
          };
        });
  }

  ClusterOutcome print_status(const rollout::ClusterStatus& status, const ClusterSession& cluster,
                              Format format) const {
    if (format == Format::Text) {
      print_status_table(status.crds);
      print_release_rejections(status);
    }
    const auto fails_check = [](const CrdStatus& crd) {
      return crd.needs_migration() || !crd.rejections.empty();
    };
    ClusterOutcome outcome{is_check && std::ranges::any_of(status.crds, fails_check) ? 1 : 0,
                           operations::serialize_cluster_status(status)};
    for (const CrdStatus& crd : status.crds) {
      if (!crd.error) continue;
      print_error(cluster.add_context_prefix(crd.crd), *crd.error);
      outcome.exit_code = std::to_underlying(Error::Kind::Incomplete);
    }
    if (!status.skipped_types.empty())
      cluster.print_note(rollout::describe_skipped_types(status.skipped_types));
    return outcome;
  }

  rollout::CrdSelector selector;
  std::vector<std::string> dependent_types;
  std::optional<k8s::KubernetesVersionRange> kubernetes_versions;
  bool is_check = false;
};

}  // namespace

Subcommand add_status_command(CLI::App& program) {
  const auto command = std::make_shared<StatusCommand>();
  CLI::App* app = program.add_subcommand(
      "status", "Show the stored versions of CRDs, and what blocks the removal of a version");
  app->footer("Example: crdsmith status -l app.kubernetes.io/managed-by=crdsmith");
  add_crd_selector_flags(*app, command->selector);
  add_dependents_flag(*app, command->dependent_types);
  add_kubernetes_version_flag(
      *app, command->kubernetes_versions,
      "Also report the CRDs and objects that this Kubernetes release would reject", "none");
  add_boolean_flag(
      *app, "--check", command->is_check,
      "Exit with code 1 if any CRD needs migration, or --kubernetes-version finds a rejection");
  return {app, [command](const GlobalFlags& flags) { return command->run(flags); },
          ClusterScope::MultipleClusters};
}

}  // namespace crdsmith::cli
