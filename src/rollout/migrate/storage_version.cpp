#include "rollout/migrate/storage_version.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/byte_encoding.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

using namespace std::chrono_literals;

// The API server's built-in delays: kOneServerLag for in-flight requests that use the old handler,
// and kPeerLag for the other API servers to observe a CRD update.
constexpr Duration kOneServerLag = 1s;
constexpr Duration kPeerLag = 5s;
// The server stops waiting for old requests after two minutes.
constexpr Duration kDrainTimeout = 125s;
constexpr Duration kStorageVersionTimeout = 1min;
constexpr int kMaxChangeCount = 4;

constexpr const char* kInflightWrites = "writes that began before its versions changed";

// Returns the time of the last write to spec.versions, by the server's clock.
std::optional<Timestamp> get_versions_change_time(const schema::Crd& crd) {
  std::optional<Timestamp> latest;
  for (const Value& entry : crd.get_metadata()["managedFields"].items()) {
    if (entry["fieldsV1"]["f:spec"].find("f:versions") == nullptr) continue;
    const auto time = parse_timestamp(entry["time"].text());
    if (!time) return std::nullopt;
    latest = std::max(latest, time);
  }
  return latest;
}

// Returns a lower bound for the time since spec.versions of `crd` changed. `now` and the
// managedFields timestamps both have a resolution of one second.
Duration get_min_change_age(const schema::Crd& crd, std::optional<Timestamp> now) {
  const auto change_time = get_versions_change_time(crd);
  return change_time && now ? std::max<Duration>(*now - *change_time - 1s, 0s) : 0s;
}

// Returns whether the initial discovery response was stale.
Result<bool> wait_for_discovery(RolloutContext& context, const schema::Crd& crd) {
  const std::string expected = get_storage_version_hash(crd);
  Wait wait(context, crd.get_name(), "the server to store objects as " + crd.get_storage_version(),
            kStorageVersionTimeout);
  for (bool has_waited = false;; has_waited = true) {
    const client::ApiResponse reply = TRY(context.client.send_request(
        {.path = "/apis/" + crd.get_api_version(crd.get_working_version())}));
    if (!reply.is_ok() && reply.status_code != client::ApiResponse::kNotFound)
      return reply.to_error();
    for (const Value& resource : reply.body["resources"].items()) {
      if (resource["name"].text() == crd.get_plural() &&
          resource["storageVersionHash"].text() == expected) {
        return has_waited;
      }
    }
    if (!wait.sleep_before_retry()) {
      return make_incomplete_error(
          fmt::format("the server has not begun to store objects as {}", crd.get_storage_version()),
          "check the API server's health, then run again");
    }
  }
}

Result<SettledCrd> wait_for_inflight_writes(RolloutContext& context, const schema::Crd& crd,
                                            Duration change_age, DrainWatch* drain_watch) {
  TimePoint change_time = context.clock.now() - change_age;
  const bool is_drained =
      drain_watch != nullptr && drain_watch->wait_for_watch_closure(context, crd.get_name());
  const bool was_discovery_stale = TRY(wait_for_discovery(context, crd));
  if (was_discovery_stale) change_time = context.clock.now();

  Duration min_age{};
  if (context.options.settle) {
    min_age = *context.options.settle;
  } else if (!context.cluster_info.has_single_api_server()) {
    min_age = kPeerLag + context.cluster_info.get_max_admission_latency(crd);
  } else if (!is_drained) {
    min_age = kOneServerLag + context.cluster_info.get_max_admission_latency(crd);
  }
  const auto remaining = std::chrono::ceil<Duration>(change_time + min_age - context.clock.now());
  if (remaining > 0s)
    TRY(Wait(context, crd.get_name(), kInflightWrites, remaining).sleep_until_deadline());
  return SettledCrd{crd, change_time + context.options.settle.value_or(kPeerLag),
                    was_discovery_stale || remaining > 0s};
}

}  // namespace

std::optional<DrainWatch> DrainWatch::open(client::ApiClient& client, const schema::Crd& live) {
  if (!can_list_objects(live)) return std::nullopt;
  // No object can have this name, so the server sends no events for the watch.
  auto watch = client.open_stream(
      {.path = get_object_resource(live, live.get_working_version()).format_path(),
       .query = {{"watch", "true"}, {"fieldSelector", "metadata.name=-"}}});
  if (!watch) return std::nullopt;
  return DrainWatch(*std::move(watch));
}

bool DrainWatch::wait_for_watch_closure(RolloutContext& context, const std::string& crd_name) {
  const TimePoint change_time = context.clock.now();
  const Wait wait(context, crd_name, kInflightWrites, kDrainTimeout);
  while (watch_.read_line(wait.get_deadline())) {
  }
  const auto end_time = watch_.get_end_time();
  return end_time && *end_time >= change_time + kOneServerLag / 4 &&
         watch_.wait_for_response().error == client::HttpResponse::TransportError::None;
}

Result<SettledCrd> wait_for_storage_version(RolloutContext& context, const std::string& name,
                                            DrainWatch* drain_watch) {
  std::optional<SettledCrd> settled;
  for (int change_count = 0; change_count <= kMaxChangeCount; ++change_count) {
    client::ApiResponse reply = TRY(context.client.send_request({.path = get_crd_path(name)}));
    if (!reply.is_ok()) return reply.to_error();
    schema::Crd crd(std::move(reply.body));
    if (!can_list_objects(crd)) return SettledCrd{std::move(crd)};
    if (settled && settled->crd.get_spec()["versions"] == crd.get_spec()["versions"] &&
        get_versions_change_time(settled->crd) == get_versions_change_time(crd)) {
      settled->crd = std::move(crd);
      return *std::move(settled);
    }
    settled = TRY(wait_for_inflight_writes(context, crd, get_min_change_age(crd, reply.date),
                                           std::exchange(drain_watch, nullptr)));
  }
  return make_incomplete_error("someone else keeps changing the CRD's versions", "run again later");
}

Result<bool> can_peers_lag(RolloutContext& context, const std::string& name) {
  client::ApiResponse reply = TRY(context.client.send_request({.path = get_crd_path(name)}));
  if (!reply.is_ok()) return reply.to_error();
  const schema::Crd crd(std::move(reply.body));
  return get_versions_change_time(crd) &&
         get_min_change_age(crd, reply.date) < context.options.settle.value_or(kPeerLag);
}

std::string get_storage_version_hash(const schema::Crd& crd) {
  constexpr std::size_t kHashBytes = 8;
  if (!crd.is_served(crd.get_storage_version())) return {};
  const std::string kind = crd.get_api_version(crd.get_storage_version()) + "/" + crd.get_kind();
  return encode_base64(compute_sha256(kind).substr(0, kHashBytes));
}

}  // namespace crdsmith::rollout
