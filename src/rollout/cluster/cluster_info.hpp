#pragma once

#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "client/api_client.hpp"
#include "schema/crd.hpp"

namespace crdsmith::rollout {

// The API servers and admission configuration of a cluster, read once on first use. For a list
// that cannot be read, the worst case is assumed. Thread-safe.
class ClusterInfo {
 public:
  explicit ClusterInfo(client::ApiClient& client) : client_(client) {}

  bool has_single_api_server();
  // Returns whether a webhook or policy may deny or change writes to the resource `plural` of
  // `group`. False negatives are possible: a server can also load admission configuration from
  // disk.
  bool has_matching_admission(std::string_view group, std::string_view plural);
  // Returns the maximum latency that admission webhooks add to a write of an object of `crd`.
  Duration get_max_admission_latency(const schema::Crd& crd);

 private:
  using Items = std::optional<std::vector<Value>>;

  void load_leases_and_admission_configs();

  client::ApiClient& client_;
  std::once_flag load_once_;
  Items server_leases_;
  Items mutating_webhooks_;
  Items validating_webhooks_;
  Items mutating_policies_;
  Items validating_policies_;
};

}  // namespace crdsmith::rollout
