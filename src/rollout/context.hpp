#pragma once

#include <stop_token>

#include "client/api_client.hpp"
#include "rollout/backup.hpp"
#include "rollout/clock.hpp"
#include "rollout/cluster/access_reviewer.hpp"
#include "rollout/cluster/cluster_info.hpp"
#include "rollout/options.hpp"
#include "rollout/report.hpp"

namespace crdsmith::rules {
class RuleFiles;
}  // namespace crdsmith::rules

namespace crdsmith::rollout {

// The dependencies and caches of one command on one cluster.
struct RolloutContext {
  client::ApiClient& client;
  Clock& clock;
  std::stop_token stop_token;
  BackupSink& backup;
  RunOptions options;
  Observer observer;
  const rules::RuleFiles* rules = nullptr;
  ClusterInfo cluster_info{client};
  AccessReviewer access_reviewer{client};

  Result<> check_stop_request() const {
    if (!stop_token.stop_requested()) return {};
    return make_incomplete_error("the run was stopped", "run it again to continue");
  }
};

}  // namespace crdsmith::rollout
