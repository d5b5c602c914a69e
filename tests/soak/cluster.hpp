#pragma once

#include <array>
#include <cstddef>
#include <future>
#include <memory>
#include <mutex>

#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing::soak {

// Two API servers on one etcd. Schedules share the cluster, so a restart by one schedule affects
// all of them.
class Cluster {
 public:
  static constexpr std::size_t kServerCount = 2;

  Cluster();

  const ControlPlane& get_control_plane() const { return plane_; }
  // Returns the transport to the API server `index`. It does not retry requests.
  client::Transport& get_transport(std::size_t index) { return *servers_.at(index); }
  // Sends `request` to the API server `index` as the admin, without retries. The status code is
  // zero if no response arrived.
  client::ApiResponse send_request_once(std::size_t index, const client::Request& request);

  // Kills the API server `index` and restarts it. Returns false if the last restart is too recent.
  bool restart_server(std::size_t index);
  void wait_for_restart();

 private:
  ControlPlane plane_;
  std::array<int, kServerCount> ports_;
  std::array<std::unique_ptr<client::Transport>, kServerCount> servers_;
  std::mutex mutex_;
  Clock::time_point next_restart_;
  std::future<void> restarting_;
};

}  // namespace crdsmith::testing::soak
