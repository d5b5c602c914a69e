#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>

#include "base/file.hpp"
#include "base/time.hpp"

namespace crdsmith::http {

// Limits the number of admitted connections. Accepts kSpareCount additional connections, so that
// health checks, which bypass admission, can always acquire a slot. A connection is evicted only to
// free a slot, after it has been idle or unadmitted for one second.
class ConnectionLimiter {
 public:
  static constexpr std::size_t kSpareCount = 64;

  class Connection {
   public:
    explicit Connection(FileDescriptor socket) : socket_(std::move(socket)) {}

    int get_socket() const { return socket_.get_fd(); }
    bool is_evicted() const { return is_evicted_; }

   private:
    friend class ConnectionLimiter;

    // Only Active and Idle connections count against the limit.
    enum class State : std::uint8_t { Spare, Waiting, Active, Idle };

    FileDescriptor socket_;
    State state_ = State::Spare;
    Clock::time_point state_change_time_ = Clock::now();
    std::atomic<bool> is_evicted_ = false;
  };
  using Slot = std::list<Connection>::iterator;

  explicit ConnectionLimiter(std::size_t max_count) : max_count_(max_count) {}

  // Blocks until a slot is free.
  Slot acquire_slot(FileDescriptor socket);
  // Closes the socket.
  void release_slot(Slot slot);

  // Returns whether `connection` is admitted. At the limit, waits up to two seconds for admission.
  bool try_admit_connection(Connection& connection);
  // A connection is idle between two requests.
  void set_idle_state(Connection& connection, bool is_idle);

  std::size_t get_slot_count() const { return max_count_ + kSpareCount; }
  bool has_waiters() const { return waiting_count_ > 0; }

 private:
  // Evicts the oldest connection in `state`. Returns false if there is none.
  bool evict_oldest_connection(Connection::State state);
  void revoke_admission(Connection& connection);

  const std::size_t max_count_;
  std::mutex mutex_;
  std::condition_variable released_;
  std::list<Connection> connections_;
  std::size_t admitted_count_ = 0;
  std::atomic<std::size_t> waiting_count_ = 0;
};

}  // namespace crdsmith::http
