#include "rollout/apply/webhook_address.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "base/byte_encoding.hpp"
#include "base/file.hpp"
#include "base/option_name.hpp"
#include "k8s/formats/names.hpp"
#include "k8s/formats/url.hpp"

namespace crdsmith::rollout {
namespace {

// The message omits the URL, since it may contain a password.
Result<Value> build_url_config(const std::string& text) {
  const Result<formats::Url> url = formats::parse_url(text);
  if (!url || url->scheme != "https" || url->get_hostname().empty() || url->user || url->query ||
      !url->fragment.empty()) {
    return make_bad_input_error(
        format_option("webhook_url") + " is not a URL that the API server accepts",
        "write https://HOST[:PORT]/convert, with no user, query or fragment");
  }
  return Value::map({{"url", text}});
}

Result<Value> build_service_config(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const std::size_t slash = std::min(text.find('/'), colon);
  const std::string_view name_space = text.substr(0, slash);
  const std::string_view name = slash < colon ? text.substr(slash + 1, colon - slash - 1) : "";
  const std::uint16_t port =
      parse_number<std::uint16_t>(colon < text.size() ? text.substr(colon + 1) : "443").value_or(0);
  if (port == 0 || !formats::validate_dns1123_label(name_space).empty() ||
      !formats::validate_dns1123_label(name).empty()) {
    return make_bad_input_error(
        fmt::format("{} {}: it does not name a Service", format_option("webhook_service"), text),
        "write NAMESPACE/NAME, or NAMESPACE/NAME:PORT");
  }
  const Value service =
      Value::map({{"namespace", name_space}, {"name", name}, {"port", port}, {"path", "/convert"}});
  return Value::map({{"service", service}});
}

Result<std::string> read_ca_bundle(const std::string& file) {
  const std::string pem = TRY(read_file(file));
  if (pem.contains("PRIVATE KEY")) {
    return make_bad_input_error(
        file + ": it contains a private key, which anyone could then read in the CRD",
        fmt::format("give {} a file of certificates only", format_option("webhook_ca")));
  }
  if (!pem.contains("-----END CERTIFICATE-----")) {
    return make_bad_input_error(file + ": it contains no PEM certificate",
                                fmt::format("give {} the certificate that signed the webhook's",
                                            format_option("webhook_ca")));
  }
  // Go would skip a first certificate that follows a byte order mark.
  return encode_base64(replace_all(pem, kByteOrderMark, ""));
}

}  // namespace

Result<Value> WebhookAddress::build_conversion() const {
  if (url.empty() && service.empty()) {
    if (ca_file.empty()) return Value();
    return make_bad_input_error(format_option("webhook_ca") + " is given without a webhook",
                                fmt::format("add {} or {}", format_option("webhook_url"),
                                            format_option("webhook_service")));
  }
  Value client = TRY(url.empty() ? build_service_config(service) : build_url_config(url));
  if (!ca_file.empty()) client.ensure("caBundle") = TRY(read_ca_bundle(ca_file));
  const Value webhook =
      Value::map({{"clientConfig", client}, {"conversionReviewVersions", Value::list({"v1"})}});
  return Value::map({{"strategy", "Webhook"}, {"webhook", webhook}});
}

}  // namespace crdsmith::rollout
