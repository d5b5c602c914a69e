#include "client/request.hpp"

#include <fmt/format.h>

#include "client/config/url.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::client {
namespace {

// The server reports both errors as HTTP 500 without a `reason`, so only `message` distinguishes
// them.
ErrorCode classify_status_message(std::string_view message) {
  if (message.contains("invalid group/version")) return ErrorCode::UnknownStoredVersion;
  if (message.contains("conversion webhook")) return ErrorCode::ConversionWebhookFailed;
  return ErrorCode::Unspecified;
}

}  // namespace

std::string Request::format_target() const {
  std::string target = path;
  for (char separator = '?'; const auto& [name, value] : query) {
    if (value.empty()) continue;
    target +=
        fmt::format("{}{}={}", std::exchange(separator, '&'), name, escape_url_component(value));
  }
  return target;
}

std::unexpected<Error> ApiResponse::to_error() const {
  std::string hint;
  if (status_code == kUnauthorized) hint = "log in again, or check the user in the kubeconfig";
  return std::unexpected(
      Error{Error::Kind::Incomplete,
            fmt::format("the server answered {}: {}", status_code, get_message()), hint,
            classify_status_message(get_message()), status_code});
}

std::string Resource::format_path(std::string_view namespace_name) const {
  return fmt::format(
      "/{}/{}{}/{}", api_version.contains('/') ? "apis" : "api",
      replace_all(escape_url_component(api_version), "%2F", "/"),
      namespace_name.empty() ? "" : "/namespaces/" + escape_url_component(namespace_name),
      escape_url_component(plural));
}

std::string Resource::format_path(std::string_view namespace_name, std::string_view name) const {
  return fmt::format("{}/{}", format_path(namespace_name), escape_url_component(name));
}

std::string Resource::format_object_path(const Value& object) const {
  return format_path(k8s::get_namespace(object), k8s::get_name(object));
}

}  // namespace crdsmith::client
