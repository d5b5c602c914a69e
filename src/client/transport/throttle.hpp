#pragma once

#include <condition_variable>
#include <cstddef>
#include <mutex>

#include "base/time.hpp"

namespace crdsmith::client {

// An adaptive limit on the number of requests in flight. Latency above the observed minimum is
// queueing delay, so the ratio of minimum to mean latency estimates the number of this client's
// requests that are queued at the server. The window size keeps the queued request count high
// enough that the server is never idle, and low enough not to delay other clients.
class ConcurrencyWindow {
 public:
  explicit ConcurrencyWindow(std::size_t max_size);

  std::size_t size() const { return size_; }

  void record_latency(Clock::duration latency);
  void record_overload();

 private:
  void resize(std::size_t size);

  std::size_t max_size_;
  std::size_t size_;
  Clock::duration min_latency_ = Clock::duration::max();
  Clock::duration round_latency_sum_{};
  std::size_t round_response_count_ = 0;
  std::size_t overloads_to_ignore_ = 0;
  bool was_overloaded_ = false;
};

// Limits requests by a ConcurrencyWindow and a rate. Thread-safe.
class Throttle {
 public:
  // A `requests_per_second` of zero means no rate limit.
  Throttle(std::size_t max_size, double requests_per_second);

  // Blocks until a request may be sent. Each call must be paired with a call of `release_slot`.
  void acquire_slot();
  void release_slot();

  void record_latency(Clock::duration latency);
  void record_overload();

 private:
  std::mutex mutex_;
  std::condition_variable slot_available_;
  ConcurrencyWindow window_;
  std::size_t in_flight_ = 0;
  Clock::duration request_interval_;
  Clock::time_point next_start_;
};

}  // namespace crdsmith::client
