#pragma once

#include <functional>

#include "cli/commands/command.hpp"
#include "rollout/report.hpp"

namespace crdsmith::cli {

// One of the clusters that a command runs on.
struct ClusterSession {
  client::HttpApiClient& client;
  std::string context;  // Empty if the command runs on only one cluster.
  rollout::Observer observer;
  // Calls its argument while the progress display is suspended.
  std::function<void(const std::function<void()>&)> suspend_display;

  // Returns "CONTEXT: TEXT", or `text` if `context` is empty. All clusters share standard error.
  std::string add_context_prefix(const std::string& text) const;
  // Prints `text` to standard error, with the context as its prefix.
  void print_note(const std::string& text) const;
  // Returns a backup path that is derived from `file` and unique to this cluster. `file` may be
  // empty.
  std::filesystem::path get_backup_file(const std::filesystem::path& file) const;
};

struct ClusterOutcome {
  int exit_code = 0;
  Value json;
};

// Prints the diagnostics of one cluster and, in text format, its results. Calls are serialized.
using OutcomePrinter = std::function<ClusterOutcome()>;

// Runs `operation` concurrently on the cluster of each --context. Returns the highest exit code.
Result<int> run_operation_on_clusters(
    const GlobalFlags& flags,
    const std::function<Result<OutcomePrinter>(const ClusterSession&)>& operation);

}  // namespace crdsmith::cli
