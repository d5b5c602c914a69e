#pragma once

#include <optional>
#include <string>

#include "rollout/context.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// A watch that is opened before a CRD's spec changes. The server closes it one second after the
// change at the earliest, once every request that began under the old spec has ended.
class DrainWatch {
 public:
  // Returns std::nullopt if the watch cannot be opened.
  static std::optional<DrainWatch> open(client::ApiClient& client, const schema::Crd& live);

  // Call this after the CRD update is written. Returns false if the watch closed too early for the
  // change to be the cause, or failed, or did not close.
  bool wait_for_watch_closure(RolloutContext& context, const std::string& crd_name);

 private:
  explicit DrainWatch(client::HttpTransfer watch) : watch_(std::move(watch)) {}

  client::HttpTransfer watch_;
};

struct SettledCrd {
  schema::Crd crd;
  // API servers that share a host name share one Lease. By this deadline, those servers have also
  // observed the CRD update.
  TimePoint peer_deadline;
  bool has_waited = false;
};

// Waits until no write can use a stale spec.versions of the CRD `name`.
Result<SettledCrd> wait_for_storage_version(RolloutContext& context, const std::string& name,
                                            DrainWatch* drain_watch = nullptr);

// Returns whether the versions of the CRD `name` changed so recently that a server may not have
// observed it.
Result<bool> can_peers_lag(RolloutContext& context, const std::string& name);

// Returns the storageVersionHash of `crd` in discovery, or an empty string if the storage version
// is not served.
std::string get_storage_version_hash(const schema::Crd& crd);

}  // namespace crdsmith::rollout
