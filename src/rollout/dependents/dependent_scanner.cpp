#include "rollout/dependents/dependent_scanner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <memory>

#include "base/option_name.hpp"
#include "base/thread_pool.hpp"
#include "client/pager.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/dependents/dependent_types.hpp"
#include "rollout/dependents/reference_writer.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

client::Request make_scan_request(const client::Resource& resource) {
  client::Request request = client::make_list_request(resource, client::ListDetail::MetadataOnly);
  // The server would warn of each deprecated type, such as Endpoints.
  request.reports_warnings = false;
  return request;
}

constexpr std::size_t kListConcurrency = 16;
constexpr std::size_t kMaxQueuedDependents = 256;
constexpr int kMaxUpdatePassCount = 3;
constexpr Duration kDiscoveryTimeout = std::chrono::seconds(10);

}  // namespace

// One pass, which lists each type once and visits each dependent once.
class DependentScanner::Pass {
 public:
  Pass(RolloutContext& context, std::span<const ReferenceMove> moves, Mode mode,
       const std::vector<std::string>& migrated_crds)
      : context_(context), moves_(moves), mode_(mode), migrated_crds_(migrated_crds) {}

  Result<> scan_types(const std::vector<client::ServedType>& types) {
    {
      ThreadPool workers(context_.client.get_concurrency(), kMaxQueuedDependents);
      for_each_index(types.size(), kListConcurrency,
                     [&](std::size_t i) { scan_type(types[i], workers); });
    }
    progress_.finished = true;
    context_.observer.on_progress(progress_);
    return result_;
  }

  DependentsByCrd counts;
  std::set<std::string> referring_types;
  std::map<std::string, std::string> inaccessible_types;
  std::set<std::string> unserved_types;  // The types for which discovery is stale.

 private:
  void scan_type(const client::ServedType& type, ThreadPool& workers) {
    const std::string name = type.get_full_name();
    // Most types have no dependent, and need no writer.
    std::shared_ptr<ReferenceWriter> writer;
    std::optional<client::Pager> pager(std::in_place, context_.client,
                                       make_scan_request(type.resource));
    while (!pager->is_done() && !is_stopped_) {
      auto page = pager->read_next_page();
      const int status_code = page ? 0 : page.error().http_status;
      if (!page && status_code == 0) return abort_scan(page.error());
      if (!page && !writer && status_code != client::ApiResponse::kForbidden) {
        writer = std::make_shared<ReferenceWriter>(context_, type);
        if (writer->get_resource().api_version != type.resource.api_version) {
          pager.emplace(context_.client, make_scan_request(writer->get_resource()));
          continue;
        }
      }
      if (!page) {
        const std::scoped_lock lock(mutex_);
        if (status_code == client::ApiResponse::kNotFound) unserved_types.insert(name);
        inaccessible_types[name] = status_code == client::ApiResponse::kForbidden
                                       ? "the permission to list is missing"
                                       : page.error().message;
        return;
      }
      for (Value& dependent : *page) {
        if (!count_dependent(name, dependent) || mode_ == Mode::Count) continue;
        if (!writer) writer = std::make_shared<ReferenceWriter>(context_, type);
        workers.submit_job([this, name, writer, dependent = std::move(dependent)] {
          if (is_stopped_) return;
          const Result<> visited = context_.check_stop_request().and_then(
              [&] { return visit_dependent(name, *writer, dependent); });
          if (!visited) abort_scan(visited.error());
        });
      }
    }
  }

  // Returns whether `dependent` must be written.
  bool count_dependent(const std::string& type_name, const Value& dependent) {
    std::set<const ReferenceMove*> applied;
    for (const Value& reference : k8s::get_owner_references(dependent)) {
      const ReferenceMove* move = find_reference_move(reference, moves_);
      if (move == nullptr) continue;
      const std::string version = k8s::get_version(reference);
      const bool is_kept = std::ranges::contains(move->kept_versions, version);
      const std::scoped_lock lock(mutex_);
      referring_types.insert(type_name);
      // An interrupted run may not have sent the second write, which restores the field managers.
      if (is_kept && !needs_field_manager_restore(dependent)) continue;
      DependentCounts& count = counts[move->crd];
      count.dependent_count += applied.insert(move).second ? 1 : 0;
      count.types.insert(type_name);
      if (!is_kept) ++count.references_by_version[version];
    }
    return !applied.empty();
  }

  Result<> visit_dependent(const std::string& type_name, ReferenceWriter& writer,
                           const Value& dependent) {
    if (const Result<> access = mode_ == Mode::Check ? writer.check_access(dependent) : Result<>();
        !access) {
      if (access.error().kind != Error::Kind::Refused) return access;
      const std::scoped_lock lock(mutex_);
      inaccessible_types.try_emplace(type_name, access.error().message);
      return {};
    }
    const std::optional<std::string> failure =
        TRY(mode_ == Mode::Check ? writer.check_dependent(dependent, moves_, migrated_crds_)
                                 : writer.update_dependent(dependent, moves_));
    const std::scoped_lock lock(mutex_);
    progress_.activity = mode_ == Mode::Check ? "checking" : "updating ownerReferences";
    ++progress_.done;
    context_.observer.on_progress(progress_);
    if (!failure) return {};
    const Finding finding{Finding::Kind::Failure,
                          type_name + " " + k8s::format_object_name(dependent),
                          {},
                          "its ownerReferences cannot be updated: " + *failure};
    std::set<const ReferenceMove*> affected;
    for (const Value& reference : k8s::get_owner_references(dependent)) {
      const ReferenceMove* move = find_reference_move(reference, moves_);
      if (move != nullptr && affected.insert(move).second)
        counts[move->crd].failures.add({&finding, 1});
    }
    return {};
  }

  void abort_scan(Error error) {
    if (!is_stopped_.exchange(true)) result_ = std::unexpected(std::move(error));
  }

  RolloutContext& context_;
  const std::span<const ReferenceMove> moves_;
  const Mode mode_;
  const std::vector<std::string>& migrated_crds_;
  std::mutex mutex_;
  std::atomic<bool> is_stopped_ = false;
  Result<> result_;
  Progress progress_{.crd = "dependents"};
};

DependentScanner::DependentScanner(RolloutContext& context, bool is_required)
    : context_(context), is_required_(is_required || !context.options.dependent_types.empty()) {}

Result<DependentsByCrd> DependentScanner::count_dependents(std::span<const ReferenceMove> moves) {
  return run_scan_pass(moves, Mode::Count, Types::All);
}

Result<DependentsByCrd> DependentScanner::check_dependents(
    std::span<const ReferenceMove> moves, const std::vector<std::string>& migrated_crds,
    const std::vector<std::string>& unowned_types) {
  return run_scan_pass(moves, Mode::Check, Types::All, migrated_crds, unowned_types);
}

Result<DependentsByCrd> DependentScanner::update_dependents(std::span<const ReferenceMove> moves,
                                                            Types types) {
  DependentsByCrd total;
  for (int pass = 0; pass < kMaxUpdatePassCount; ++pass) {
    DependentsByCrd counts =
        TRY(run_scan_pass(moves, Mode::Update, pass == 0 ? types : Types::Known));
    // A later pass has retried the writes that failed in this pass.
    for (auto& [crd, count] : total) count.failures = {};
    if (counts.empty()) break;
    for (auto& [crd, count] : counts) {
      total[crd].dependent_count += count.dependent_count - count.failures.count_all_findings();
      total[crd].failures = std::move(count.failures);
    }
  }
  return total;
}

std::map<std::string, std::string> DependentScanner::get_skipped_types() const {
  const std::scoped_lock lock(mutex_);
  return skipped_types_;
}

Result<DependentsByCrd> DependentScanner::run_scan_pass(
    std::span<const ReferenceMove> moves, Mode mode, Types types,
    const std::vector<std::string>& migrated_crds, const std::vector<std::string>& unowned_types) {
  std::unique_lock lock(mutex_);
  if (moves.empty() || is_scan_disabled(context_.options.dependent_types) ||
      (types == Types::Known && known_types_.empty())) {
    return DependentsByCrd();
  }
  const std::set<std::string> known_types = known_types_;
  lock.unlock();

  for (std::optional<Wait> wait;;) {
    client::Discovery discovery = TRY(client::discover_types(context_.client));
    client::Discovery selected =
        TRY(select_dependent_types(std::move(discovery), context_.options.dependent_types));
    if (types == Types::Known) {
      std::erase_if(selected.types,
                    [&](auto& type) { return !known_types.contains(type.get_full_name()); });
      selected.stale_api_versions.clear();
    }
    std::erase_if(selected.types, [&](auto& type) {
      return std::ranges::contains(unowned_types, type.get_full_name());
    });
    Pass pass(context_, moves, mode, migrated_crds);
    TRY(pass.scan_types(selected.types));
    if (!pass.unserved_types.empty()) {
      if (!wait)
        wait.emplace(context_, *pass.unserved_types.begin(), "discovery to be current",
                     kDiscoveryTimeout);
      if (wait->sleep_before_retry()) continue;
    }
    for (const std::string& api_version : selected.stale_api_versions) {
      pass.inaccessible_types[api_version] = "the aggregated API server does not answer";
    }
    if (is_required_ && !pass.inaccessible_types.empty()) {
      const std::string found =
          join_strings(std::vector<std::string>(std::from_range, pass.referring_types), ",");
      return make_refused_error(
          describe_skipped_types(pass.inaccessible_types),
          fmt::format("fix that, or name the types that can be dependents with {0} {1}, or "
                      "waive the scan with {0} none",
                      format_option("dependents"), found.empty() ? "TYPE,..." : found));
    }
    lock.lock();
    known_types_.merge(pass.referring_types);
    skipped_types_.merge(pass.inaccessible_types);
    std::erase_if(known_types_,
                  [&](const std::string& type) { return skipped_types_.contains(type); });
    return std::move(pass.counts);
  }
}

std::string describe_skipped_types(const std::map<std::string, std::string>& reasons_by_type) {
  constexpr std::size_t kMaxNamedCount = 5;
  std::map<std::string, std::vector<std::string>> types_by_reason;
  for (const auto& [type, reason] : reasons_by_type) types_by_reason[reason].push_back(type);
  std::vector<std::string> causes;
  for (const auto& [reason, types] : types_by_reason) {
    const auto named = std::span(types).first(std::min(kMaxNamedCount, types.size()));
    causes.push_back(fmt::format(
        "{}{}: {}", join_strings(named),
        types.size() > named.size() ? fmt::format(" and {} more", types.size() - named.size()) : "",
        reason));
  }
  return fmt::format("the ownerReferences of {} cannot be checked ({})",
                     format_count(reasons_by_type.size(), "type"), join_strings(causes, "; "));
}

}  // namespace crdsmith::rollout
