#include <fmt/format.h>

#include <ranges>
#include <set>

#include "k8s/formats/names.hpp"
#include "k8s/formats/url.hpp"
#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {
namespace {

constexpr std::int64_t kMaxPort = 65535;

// Unlike the API server, does not quote a user, password or query, which may be a credential.
void check_url(const FieldContext& url) {
  const std::string format_hint = "; desired format: https://host[/path]";
  const std::string& text = url.get_value().text();
  const Result<formats::Url> parsed = formats::parse_url(text, url.get_kubernetes_version());
  if (!parsed) {
    const bool may_be_secret = text.find_first_of("@?") != std::string::npos;
    url.add_required_error(
        "", fmt::format("url must be a valid URL{}{}",
                        may_be_secret ? "" : ": " + parsed.error().message, format_hint));
    return;
  }
  if (parsed->scheme != "https")
    url.add_invalid_error_with_value("", parsed->scheme,
                                     "'https' is the only allowed URL scheme" + format_hint);
  if (parsed->host.empty())
    url.add_invalid_error_with_value("", "", "host must be specified" + format_hint);
  if (parsed->user)
    url.add_invalid_error_with_value("", "...", "user information is not permitted in the URL");
  if (!parsed->fragment.empty())
    url.add_invalid_error_with_value("", parsed->fragment,
                                     "fragments are not permitted in the URL");
  if (!parsed->query.value_or("").empty())
    url.add_invalid_error_with_value("", "...", "query parameters are not permitted in the URL");
}

void check_service_path(const FieldContext& service) {
  std::string_view path = service.get_text("path");
  if (path.empty() || path == "/") return;
  if (!path.starts_with('/')) service.add_invalid_error("path", "must start with a '/'");
  path.remove_prefix(1);
  if (path.ends_with('/')) path.remove_suffix(1);
  if (path.empty()) service.add_invalid_error("path", "segment[0] may not be empty");
  for (std::size_t index = 0; const auto segment : std::views::split(path, '/')) {
    if (segment.empty()) {
      service.add_invalid_error("path", fmt::format("segment[{}] may not be empty", index));
    } else {
      for (const std::string& detail :
           formats::validate_dns1123_subdomain(std::string_view(segment)))
        service.add_invalid_error("path", fmt::format("segment[{}]: {}", index, detail));
    }
    ++index;
  }
}

void check_service(const FieldContext& service) {
  // The API server swaps `name` and `namespace` in these errors.
  if (!service.has_member("namespace"))
    service.add_required_error("name", service.get_long_detail("service name is required"));
  if (!service.has_member("name"))
    service.add_required_error("namespace",
                               service.get_long_detail("service namespace is required"));
  const std::int64_t port = service["port"].integer();
  if (service.has_member("port") && (port < 1 || port > kMaxPort))
    service.add_invalid_error("port", "port is not valid: must be between 1 and 65535, inclusive");
  check_service_path(service);
}

void check_review_versions(const FieldContext& versions) {
  std::set<std::string> seen;
  for (const FieldContext& version : versions.get_items("")) {
    if (!seen.insert(version.get_value().text()).second) {
      version.add_invalid_error("", "duplicate version");
      continue;
    }
    for (const std::string& detail : formats::validate_dns1035_label(version.get_value().text()))
      version.add_invalid_error("", detail);
  }
  if (seen.empty()) {
    versions.add_required_error("");
  } else if (!seen.contains("v1") && !seen.contains("v1beta1")) {
    versions.add_invalid_slice_error("", versions.get_value(),
                                     "must include at least one of v1, v1beta1");
  }
}

}  // namespace

void check_conversion(const FieldContext& conversion) {
  if (!conversion.has_member("strategy")) conversion.add_required_error("strategy");
  conversion.check_enum("strategy", {"None", "Webhook"});
  const FieldContext webhook = conversion.get_child("webhook");
  const FieldContext client =
      webhook.get_child("clientConfig")
          .copy_with_field_path(conversion.get_field_path("webhookClientConfig"));
  const FieldContext versions =
      webhook.get_child("conversionReviewVersions")
          .copy_with_field_path(conversion.get_field_path("conversionReviewVersions"));
  if (conversion.get_text("strategy") != "Webhook") {
    constexpr std::string_view kDetail = "should not be set when strategy is not set to Webhook";
    if (webhook.has_member("clientConfig")) client.add_forbidden_error("", kDetail);
    if (webhook.has_nonempty_member("conversionReviewVersions"))
      versions.add_forbidden_error("", kDetail);
    return;
  }
  if (!webhook.has_member("clientConfig")) {
    client.add_required_error("", "required when strategy is set to Webhook");
  } else if (client.has_member("url") == client.has_member("service")) {
    client.add_required_error("", "exactly one of url or service is required");
  } else if (client.has_member("url")) {
    check_url(client.get_child("url"));
  } else {
    check_service(client.get_child("service"));
  }
  check_review_versions(versions);
}

}  // namespace crdsmith::validation::crd
