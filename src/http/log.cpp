#include "http/log.hpp"

#include <fmt/chrono.h>

#include <utility>

#include "base/byte_encoding.hpp"

namespace crdsmith::http {

void Log::write_event(std::string_view level, const std::string& event, const Value& fields) {
  constexpr std::size_t kMaxLinesPerSecond = 10;
  constexpr std::size_t kMaxStringLength = 512;
  const std::scoped_lock lock(mutex_);
  const Timestamp now = get_current_timestamp();
  RateLimitWindow& window = windows_[event];
  if (std::exchange(window.second, now) != now) window.written_count = 0;
  if (++window.written_count > kMaxLinesPerSecond) {
    ++window.dropped_count;
    return;
  }
  Value line =
      Value::map({{"time", fmt::format("{:%FT%TZ}", now)}, {"level", level}, {"event", event}});
  for (const auto& [key, value] : fields.members()) {
    // Truncation may split a UTF-8 sequence.
    line.ensure(key) = value.is_string() ? transcode_text(value.text().substr(0, kMaxStringLength),
                                                          "UTF-8", "UTF-8")
                                         : value;
  }
  if (window.dropped_count > 0) line.ensure("dropped") = std::exchange(window.dropped_count, 0);
  sink_(line);
}

}  // namespace crdsmith::http
