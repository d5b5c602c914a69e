#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "soak/scenario.hpp"

namespace crdsmith::testing::soak {

enum class Outcome : std::uint8_t { Acknowledged, Refused, Unknown };

// The writes of the clients, and their outcomes. Thread-safe, if each object has one writer at a
// time.
class WriteHistory {
 public:
  static constexpr std::size_t kObjectCount = 12;

  // The value of each field that a request sets. An empty string removes the field.
  using Write = std::array<std::optional<std::string>, kFields.size()>;
  // For each object and field, the index of the last acknowledged write.
  using Checkpoint = std::array<std::array<std::size_t, kFields.size()>, kObjectCount>;

  static std::string get_object_name(std::size_t object) { return "w" + std::to_string(object); }

  void begin_write(std::size_t object, const Write& write);
  void end_write(std::size_t object, const Write& write, Outcome outcome);

  Checkpoint get_checkpoint() const;
  // Returns the values of `field` in `object` that a completed read may have returned, if it began
  // after `checkpoint` was taken.
  std::vector<std::string> get_possible_values(const Checkpoint& checkpoint, std::size_t object,
                                               std::size_t field) const;

 private:
  struct FieldHistory {
    std::vector<std::string> texts = {""};
    std::size_t acknowledged_index = 0;
  };

  mutable std::mutex mutex_;
  std::array<std::array<FieldHistory, kFields.size()>, kObjectCount> histories_;
};

}  // namespace crdsmith::testing::soak
