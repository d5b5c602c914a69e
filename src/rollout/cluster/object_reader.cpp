#include "rollout/cluster/object_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/option_name.hpp"
#include "base/thread_pool.hpp"
#include "client/transport/backoff.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/served_versions.hpp"

namespace crdsmith::rollout {
namespace {

using namespace std::chrono_literals;

// The maximum number of queued objects, which is large enough that no worker is idle while the next
// page is read.
constexpr std::size_t kBacklog = 256;

std::unexpected<Error> add_read_hint(Error error) {
  if (error.code == ErrorCode::UnknownStoredVersion) {
    error.hint =
        "objects are still stored in a version that the CRD no longer has; add that version "
        "back with served: true, then run crdsmith migrate " +
        format_option("force");
  } else if (error.code == ErrorCode::ConversionWebhookFailed) {
    error.hint = "fix the conversion webhook, then run again";
  }
  return classify_forbidden_error(std::move(error));
}

}  // namespace

ObjectReader::ObjectReader(RolloutContext& context, schema::Crd crd,
                           std::vector<std::string> other_versions)
    : context_(context),
      crd_(std::move(crd)),
      resource_(get_object_resource(crd_, crd_.get_working_version())),
      other_versions_(std::move(other_versions)) {
  std::erase(other_versions_, crd_.get_working_version());
}

Result<std::uint64_t> ObjectReader::for_each(client::ListDetail detail, const std::string& activity,
                                             const std::function<Result<>(Snapshot)>& visit) const {
  std::mutex mutex;
  std::atomic<bool> is_stopped = false;
  Result<> result;
  Progress progress{.crd = crd_.get_name(), .activity = activity};
  const auto stop_with = [&](Error error) {
    if (!is_stopped.exchange(true)) result = std::unexpected(std::move(error));
  };
  std::optional<client::Pager> pager(std::in_place, context_.client,
                                     client::make_list_request(resource_, detail));
  {
    ThreadPool workers(context_.client.get_concurrency(), kBacklog);
    for (client::Backoff backoff(20ms, 1s); !pager->is_done() && !is_stopped;) {
      const client::Pager previous = *pager;
      auto page = read_page(*pager, detail);
      // Behind a load balancer, one server may serve a new version before another does.
      if (!page && page.error().http_status == client::ApiResponse::kNotFound &&
          wait_for_version(context_, crd_, crd_.get_working_version()) &&
          backoff.wait_before_retry(10s)) {
        pager.emplace(previous);
        continue;
      }
      if (!page) {
        stop_with(add_read_hint(page.error()).error());
        break;
      }
      {
        const std::scoped_lock lock(mutex);
        progress.total = pager->get_total_count();
      }
      for (Snapshot& snapshot : *page) {
        workers.submit_job([&, snapshot = std::move(snapshot)] mutable {
          if (is_stopped) return;
          const Result<> visited =
              context_.check_stop_request().and_then([&] { return visit(std::move(snapshot)); });
          if (!visited) stop_with(visited.error());
          const std::scoped_lock lock(mutex);
          ++progress.done;
          context_.observer.on_progress(progress);
        });
      }
    }
  }
  progress.finished = true;
  context_.observer.on_progress(progress);
  TRY(result);
  return parse_number<std::uint64_t>(pager->get_resource_version()).value_or(0);
}

Result<std::vector<Snapshot>> ObjectReader::read_page(client::Pager& pager,
                                                      client::ListDetail detail) const {
  std::vector<Snapshot> page;
  for (Value& object : TRY(pager.read_next_page())) page.emplace_back(std::move(object));
  if (detail == client::ListDetail::MetadataOnly || page.empty() || other_versions_.empty())
    return page;

  std::map<std::string, Snapshot*> by_name;
  for (Snapshot& snapshot : page) by_name[k8s::format_object_name(snapshot.object)] = &snapshot;
  for (const std::string& version : other_versions_) {
    client::ApiResponse reply =
        TRY(send_versioned_request(context_, crd_, version,
                                   {.path = get_object_resource(crd_, version).format_path(),
                                    .query = pager.get_last_query()}));
    if (reply.status_code == client::ApiResponse::kGone) continue;
    if (!reply.is_ok()) return reply.to_error();
    for (Value& object : reply.body.ensure("items").items()) {
      const auto match = by_name.find(k8s::format_object_name(object));
      if (match != by_name.end() &&
          k8s::get_resource_version(match->second->object) == k8s::get_resource_version(object)) {
        match->second->others.emplace(version, std::move(object));
      }
    }
  }
  return page;
}

bool ObjectReader::is_complete(const Snapshot& snapshot) const {
  return snapshot.object["apiVersion"].text() == resource_.api_version &&
         snapshot.others.size() == other_versions_.size();
}

Result<std::optional<Finding>> ObjectReader::retry_on_conflict(Snapshot snapshot,
                                                               const Attempt& attempt) const {
  const Value name = Value::map({{"name", snapshot.object["metadata"]["name"]},
                                 {"namespace", snapshot.object["metadata"]["namespace"]}});
  const Value identity = Value::map({{"metadata", name}});
  bool is_outdated = !is_complete(snapshot);
  for (client::Backoff backoff(2ms, 100ms); true; is_outdated = true) {
    ErrorResponse response;
    if (is_outdated) response = TRY(refresh_snapshot(identity, snapshot));
    if (!response && is_complete(snapshot)) {
      response = TRY(attempt(snapshot));
      if (!response) return std::nullopt;
    }
    if (response && response->status_code != client::ApiResponse::kConflict) {
      return to_failure_finding(*response, crd_.get_group(), identity);
    }
    if (!backoff.wait_before_retry(10s)) {
      return Finding{Finding::Kind::Failure,
                     k8s::format_object_name(identity),
                     {},
                     "it changes again before each attempt is done"};
    }
  }
}

Result<ErrorResponse> ObjectReader::refresh_snapshot(const Value& identity,
                                                     Snapshot& snapshot) const {
  // Reads the versions in parallel, so that even an object that changes often is read at one
  // revision.
  std::vector<Result<client::ApiResponse>> replies(other_versions_.size() + 1);
  for_each_index(replies.size(), replies.size(), [&](std::size_t i) {
    const std::string version = i == 0 ? crd_.get_working_version() : other_versions_[i - 1];
    replies[i] = send_versioned_request(
        context_, crd_, version,
        {.path = get_object_resource(crd_, version).format_object_path(identity)});
  });
  for (std::size_t i = 0; i < replies.size(); ++i) {
    client::ApiResponse reply = TRY(std::move(replies[i]));
    if (!reply.is_ok()) return reply;
    if (i == 0) {
      snapshot = {.object = std::move(reply.body)};
    } else if (k8s::get_resource_version(reply.body) ==
               k8s::get_resource_version(snapshot.object)) {
      snapshot.others.emplace(other_versions_[i - 1], std::move(reply.body));
    }
  }
  return std::nullopt;
}

Result<std::uint64_t> ObjectReader::get_current_revision() const {
  client::Request request = client::make_list_request(resource_, client::ListDetail::MetadataOnly);
  request.query["limit"] = "1";
  const client::ApiResponse reply =
      TRY(send_versioned_request(context_, crd_, crd_.get_working_version(), request));
  if (!reply.is_ok()) return add_read_hint(reply.to_error().error());
  return get_revision(reply.body);
}

std::optional<Finding> to_failure_finding(const client::ApiResponse& reply, std::string_view group,
                                          const Value& object) {
  std::string message = reply.to_error().error().message;
  // Older servers also return 404 if only the namespace is missing. The object is then still
  // stored.
  if (const Value& details = reply.body["details"];
      reply.status_code == client::ApiResponse::kNotFound) {
    if (details["kind"].text() == "namespaces" &&
        details["name"] == object["metadata"]["namespace"]) {
      message += "; create the namespace again to make the object writable";
    } else if (details["group"].text() == group && details["name"] == object["metadata"]["name"]) {
      return std::nullopt;
    }
  }
  return Finding{Finding::Kind::Failure, k8s::format_object_name(object), {}, message};
}

// A PUT includes the UID and resourceVersion, so it neither re-creates a deleted object nor
// overwrites a newer one. A PUT also causes less server load than a PATCH.
client::Request build_update_request(const schema::Crd& crd, const Value& object,
                                     std::string body) {
  return {
      .method = "PUT",
      .path = client::Resource{object["apiVersion"].text(), crd.get_plural()}.format_object_path(
          object),
      .query = {{"fieldManager", kMigrationManager}, {"fieldValidation", "Ignore"}},
      .body = std::move(body)};
}

}  // namespace crdsmith::rollout
