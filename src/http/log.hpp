#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "value/value.hpp"

namespace crdsmith::http {

// A structured log whose lines are maps with `time`, `level` and `event`. Strings are truncated,
// and each event is limited to ten lines per second. The event's next line reports the number of
// `dropped` lines.
class Log {
 public:
  using Sink = std::function<void(const Value&)>;  // Called by one thread at a time.

  explicit Log(Sink sink) : sink_(std::move(sink)) {}

  void write_info(const std::string& event, const Value& fields = {}) {
    write_event("info", event, fields);
  }
  void write_warning(const std::string& event, const Value& fields = {}) {
    write_event("warn", event, fields);
  }

 private:
  struct RateLimitWindow {
    Timestamp second;
    std::size_t written_count = 0;
    std::size_t dropped_count = 0;
  };

  void write_event(std::string_view level, const std::string& event, const Value& fields);

  const Sink sink_;
  std::mutex mutex_;
  std::map<std::string, RateLimitWindow> windows_;
};

}  // namespace crdsmith::http
