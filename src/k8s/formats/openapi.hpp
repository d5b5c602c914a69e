#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "k8s/kubernetes_version.hpp"

// The values of a schema's `format`, as the API server interprets them.
namespace crdsmith::formats {

using FormatCheck = bool (*)(std::string_view text);

// Returns nullptr if the API server ignores the string format `name`.
FormatCheck find_string_format(std::string_view name,
                               k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

// A time relative to the Unix epoch.
struct Instant {
  std::int64_t seconds = 0;
  std::int32_t nanoseconds = 0;
  std::int32_t utc_offset = 0;  // In seconds, as in the parsed text.
};

// These functions return the value that a CEL validation rule receives for a string of each format.
std::optional<Instant> parse_date(std::string_view text);
std::optional<Instant> parse_date_time(std::string_view text);
std::optional<std::int64_t> parse_duration_format(std::string_view text);  // In nanoseconds.
std::optional<std::string> parse_byte_format(
    std::string_view text, k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);

}  // namespace crdsmith::formats
