#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/time.hpp"
#include "value/value.hpp"

namespace crdsmith::client {

inline constexpr const char* kJson = "application/json";
inline constexpr const char* kMergePatch = "application/merge-patch+json";
inline constexpr const char* kJsonPatch = "application/json-patch+json";
inline constexpr const char* kApplyPatch = "application/apply-patch+yaml";

// A request may be retried, so a write must be idempotent or include a resourceVersion.
struct Request {
  std::string method = "GET";
  std::string path;  // The URL path, already percent-encoded.
  std::map<std::string, std::string> query;
  std::string body;
  std::string content_type = kJson;
  std::string accept = kJson;
  bool reports_warnings = true;  // If false, the Warning headers of the response are ignored.

  // Returns the path and the query string.
  std::string format_target() const;
};

struct ApiResponse {
  static constexpr int kBadRequest = 400;
  static constexpr int kUnauthorized = 401;
  static constexpr int kForbidden = 403;
  static constexpr int kNotFound = 404;
  static constexpr int kConflict = 409;
  static constexpr int kGone = 410;
  static constexpr int kTooLarge = 413;
  static constexpr int kInvalid = 422;
  static constexpr int kTooManyRequests = 429;
  static constexpr int kServerError = 500;

  int status_code = 0;
  Value body;  // Always has a `message` unless the status is 2xx.
  std::size_t body_size = 0;
  std::optional<Timestamp> date;  // From the Date header.

  bool is_ok() const { return status_code / 100 == 2; }
  const std::string& get_message() const { return body["message"].text(); }
  std::unexpected<Error> to_error() const;
};

// An API resource in one version.
struct Resource {
  std::string api_version;
  std::string plural;

  // Returns the URL path of the collection in `namespace_name`, or in all namespaces if that is
  // empty.
  std::string format_path(std::string_view namespace_name = {}) const;
  std::string format_path(std::string_view namespace_name, std::string_view name) const;
  std::string format_object_path(const Value& object) const;
};

}  // namespace crdsmith::client
