#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <functional>
#include <mutex>
#include <shared_mutex>
#include <string>

#include "soak/cluster.hpp"
#include "soak/write_history.hpp"
#include "support/random/random.hpp"

namespace crdsmith::testing::soak {

// Concurrent clients of the API, which write through any version and either API server.
// Thread-safe.
class Clients {
 public:
  using Log = std::function<void(const std::string&)>;

  Clients(Cluster& cluster, const Api& api, WriteHistory& history, Log log)
      : cluster_(cluster), api_(api), history_(history), log_(std::move(log)) {}

  // Creates all but two of the objects in the old version, each with every field.
  void create_objects(Random& random);
  // Sends one random write to `object`, unless a write to it is already in progress.
  void write_random_change(std::size_t object, Random& random);

  // While the webhook is down, the clients only apply, create and delete. On any other write, the
  // API server itself erases the managedFields entries that it cannot convert, which no tool can
  // prevent.
  void set_webhook_down(bool is_down);

  std::size_t get_acknowledged_count() const { return acknowledged_count_; }

 private:
  struct Target {
    std::size_t object;
    std::string version;
    std::size_t server;
  };

  // Sets the field `index` of `target` to `text`. An empty `text` removes the field.
  Outcome set_field(const Target& target, std::size_t index, const std::string& text);
  Outcome delete_object(const Target& target);
  Outcome send_write(const Target& target, const client::Request& request,
                     const WriteHistory::Write& write);
  Value make_empty_object(const Target& target) const;
  std::string get_object_path(const Target& target) const;
  std::string make_unique_text() { return "t" + std::to_string(++text_count_); }

  Cluster& cluster_;
  const Api& api_;
  WriteHistory& history_;
  Log log_;
  std::array<std::mutex, WriteHistory::kObjectCount> object_mutexes_;
  std::shared_mutex webhook_mutex_;
  bool is_webhook_down_ = false;
  std::atomic<std::size_t> text_count_ = 0;
  std::atomic<std::size_t> acknowledged_count_ = 0;
};

}  // namespace crdsmith::testing::soak
