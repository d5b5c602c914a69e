#include "http/connection_limiter.hpp"

#include <sys/socket.h>

#include <utility>

namespace crdsmith::http {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMinEvictionAge = 1s;
constexpr Duration kAdmissionTimeout = 2s;
constexpr Duration kPollInterval = 50ms;

}  // namespace

ConnectionLimiter::Slot ConnectionLimiter::acquire_slot(FileDescriptor socket) {
  std::unique_lock lock(mutex_);
  while (connections_.size() >= get_slot_count()) {
    evict_oldest_connection(Connection::State::Spare);
    released_.wait_for(lock, kPollInterval);
  }
  return connections_.emplace(connections_.end(), std::move(socket));
}

void ConnectionLimiter::release_slot(Slot slot) {
  const std::scoped_lock lock(mutex_);
  revoke_admission(*slot);
  connections_.erase(slot);
  released_.notify_all();
}

bool ConnectionLimiter::try_admit_connection(Connection& connection) {
  std::unique_lock lock(mutex_);
  if (connection.is_evicted_) return false;
  if (connection.state_ == Connection::State::Active) return true;
  const auto try_free_slot = [&] {
    return admitted_count_ < max_count_ || evict_oldest_connection(Connection::State::Idle);
  };
  bool is_admitted = try_free_slot();
  // The other half of the spare slots stays available to health checks.
  if (!is_admitted && waiting_count_ < kSpareCount / 2) {
    connection.state_ = Connection::State::Waiting;
    ++waiting_count_;
    for (const auto deadline = Clock::now() + kAdmissionTimeout;
         !is_admitted && Clock::now() < deadline;) {
      released_.wait_for(lock, kPollInterval);
      is_admitted = try_free_slot();
    }
    --waiting_count_;
  }
  connection.state_ = is_admitted ? Connection::State::Active : Connection::State::Spare;
  connection.state_change_time_ = Clock::now();
  if (is_admitted) ++admitted_count_;
  return is_admitted;
}

void ConnectionLimiter::set_idle_state(Connection& connection, bool is_idle) {
  const std::scoped_lock lock(mutex_);
  if (connection.state_ == Connection::State::Spare) return;
  connection.state_ = is_idle ? Connection::State::Idle : Connection::State::Active;
  connection.state_change_time_ = Clock::now();
}

bool ConnectionLimiter::evict_oldest_connection(Connection::State state) {
  Connection* oldest = nullptr;
  for (Connection& connection : connections_) {
    if (connection.state_ == state && !connection.is_evicted_ &&
        (oldest == nullptr || connection.state_change_time_ < oldest->state_change_time_))
      oldest = &connection;
  }
  if (oldest == nullptr || Clock::now() - oldest->state_change_time_ < kMinEvictionAge)
    return false;
  revoke_admission(*oldest);
  oldest->is_evicted_ = true;
  shutdown(oldest->get_socket(), SHUT_RDWR);
  return true;
}

void ConnectionLimiter::revoke_admission(Connection& connection) {
  if (std::exchange(connection.state_, Connection::State::Spare) >= Connection::State::Active)
    --admitted_count_;
}

}  // namespace crdsmith::http
