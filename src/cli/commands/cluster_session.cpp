#include "cli/commands/cluster_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/thread_pool.hpp"
#include "cli/output/progress.hpp"
#include "client/config/url.hpp"
#include "operations/cluster_json.hpp"
#include "rollout/backup.hpp"

namespace crdsmith::cli {
namespace {

// Each cluster has its own connection, worker threads and page buffers.
constexpr std::size_t kClusterConcurrency = 32;

// Loads all contexts first, so that an unknown context fails before any request is sent.
Result<std::vector<client::Connection>> load_connections(const GlobalFlags& flags) {
  if (flags.contexts.size() < 2) return std::vector{TRY(client::load_connection(flags.config))};
  std::vector<client::Connection> connections;
  client::ConfigOptions config = flags.config;
  for (const std::string& context : flags.contexts) {
    if (context.empty())
      return make_bad_input_error("one of the --context values is empty",
                                  "pass a context name to each --context");
    config.context = context;
    connections.push_back(TRY(client::load_connection(config)));
  }
  return connections;
}

rollout::Observer make_progress_observer(const ClusterSession& cluster, ProgressDisplay& display) {
  return {
      .on_note = [&](auto& crd,
                     auto& text) { display.print_note(cluster.add_context_prefix(crd), text); },
      .on_progress =
          [&](rollout::Progress progress) {
            progress.crd = cluster.add_context_prefix(progress.crd);
            display.update_progress(progress);
          },
      .on_wait =
          [&](rollout::WaitStatus wait) {
            wait.subject = cluster.add_context_prefix(wait.subject);
            display.update_wait_status(wait);
          },
  };
}

ClusterOutcome print_cluster_section(const ClusterSession& cluster,
                                     const Result<OutcomePrinter>& printer, Format format) {
  if (format == Format::Text) {
    print_line(Stream::Results, escape_text(fmt::format("Context {}:{}", cluster.context,
                                                        printer ? "" : " failed")));
  }
  ClusterOutcome outcome;
  if (printer) {
    outcome = (*printer)();
  } else {
    print_error(cluster.context, printer.error());
    outcome = {std::to_underlying(printer.error().kind),
               Value::map({{"error", operations::serialize_error(printer.error())}})};
  }
  if (format == Format::Text) print_line(Stream::Results, "");
  return outcome;
}

int print_cluster_summary(const GlobalFlags& flags, const std::vector<ClusterOutcome>& outcomes) {
  Value clusters = Value::list();
  std::vector<std::string> failures;
  for (std::size_t i = 0; i < outcomes.size(); ++i) {
    const auto& [exit_code, json] = outcomes[i];
    Value entry = Value::map({{"context", flags.contexts[i]}, {"exitCode", exit_code}});
    for (const auto& [key, value] : json.members()) entry.ensure(key) = value;
    clusters.append(std::move(entry));
    if (exit_code != 0)
      failures.push_back(fmt::format("{} (exit {})", flags.contexts[i], exit_code));
  }
  if (flags.format == Format::Json) {
    print_json(Value::map({{"clusters", clusters}}));
  } else {
    print_line(Stream::Results,
               escape_text(fmt::format("{} of {} clusters are fine{}{}",
                                       outcomes.size() - failures.size(), outcomes.size(),
                                       failures.empty() ? "" : "; see ", join_strings(failures))));
  }
  return std::ranges::max_element(outcomes, {}, &ClusterOutcome::exit_code)->exit_code;
}

}  // namespace

std::string ClusterSession::add_context_prefix(const std::string& text) const {
  return context.empty() ? text : context + ": " + text;
}

void ClusterSession::print_note(const std::string& text) const {
  print_line(Stream::Diagnostics, escape_text(add_context_prefix(text)));
}

std::filesystem::path ClusterSession::get_backup_file(const std::filesystem::path& file) const {
  if (context.empty()) return file;
  const std::filesystem::path base_path =
      file.empty() ? rollout::BackupFile::make_default_file_name() : file;
  // Percent-encoding maps distinct context names to distinct file names, and escapes path
  // separators.
  return base_path.parent_path() / fmt::format("{}-{}{}", base_path.stem().string(),
                                               client::escape_url_component(context),
                                               base_path.extension().string());
}

Result<int> run_operation_on_clusters(
    const GlobalFlags& flags,
    const std::function<Result<OutcomePrinter>(const ClusterSession&)>& operation) {
  const auto connections = TRY(load_connections(flags));
  const bool is_single_cluster = connections.size() == 1;
  ProgressDisplay display;
  std::vector<ClusterOutcome> outcomes(connections.size());
  const auto run_on_cluster = [&](std::size_t i) -> Result<> {
    const std::string context = is_single_cluster ? "" : flags.contexts[i];
    const std::string server = is_single_cluster ? "the server" : context;
    client::ClientOptions options = flags.client;
    options.on_warning = [&](const std::string& text) {
      display.run_with_display_suspended([&] { print_server_warning(server, text); });
    };
    options.on_retry = [&](const std::string& cause, Duration remaining) {
      display.print_retry_note(server, cause, remaining);
    };
    client::HttpApiClient client(connections[i], options);
    ClusterSession cluster{client, context};
    cluster.observer = make_progress_observer(cluster, display);
    cluster.suspend_display = [&](const auto& print) { display.run_with_display_suspended(print); };
    const Result<OutcomePrinter> printer = operation(cluster);
    if (is_single_cluster) {
      outcomes[i] = TRY(printer)();
    } else {
      display.run_with_display_suspended(
          [&] { outcomes[i] = print_cluster_section(cluster, printer, flags.format); });
    }
    return {};
  };
  if (!is_single_cluster) {
    for_each_index(connections.size(), kClusterConcurrency,
                   [&](std::size_t i) { std::ignore = run_on_cluster(i); });
    return print_cluster_summary(flags, outcomes);
  }
  TRY(run_on_cluster(0));
  if (flags.format == Format::Json) print_json(outcomes[0].json);
  return outcomes[0].exit_code;
}

}  // namespace crdsmith::cli
