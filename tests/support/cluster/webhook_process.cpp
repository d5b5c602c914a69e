#include "support/cluster/webhook_process.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/byte_encoding.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/widgets.hpp"

namespace crdsmith::testing {

namespace fs = std::filesystem;

std::string format_conversion_review(const std::vector<Value>& objects,
                                     std::string_view desired_api_version) {
  return fmt::format(R"({{"kind":"ConversionReview","apiVersion":"apiextensions.k8s.io/v1",)"
                     R"("request":{{"uid":"the-uid","desiredAPIVersion":{},"objects":{}}}}})",
                     to_json(desired_api_version), to_json(Value::list(objects)));
}

Value make_color_move_crd(const std::string& group, const std::string& storage) {
  const Version next{"v1",
                     "size: {type: integer}, finish: {type: string}, "
                     "paint: {type: object, properties: {color: {type: string}}}"};
  return make_crd(group, "Widget", {{"v1alpha1"}, next}, storage);
}

std::string format_color_move_rules(const std::string& group) {
  return fmt::format(R"(apiVersion: crdsmith/v1
kind: Rules
crd: widgets.{}
versions:
  - from: v1alpha1
    to: v1
    steps:
      - rename: {{from: spec.color, to: spec.paint.color}}
      - add: {{path: spec.finish}}
)",
                     group);
}

void delete_crd(const ControlPlane& plane, const Widgets& widgets) {
  value_or_throw(plane.get_admin_client().execute_request(
      {.method = "DELETE", .path = widgets.get_crd_path()}));
  wait_until("the CRD to be deleted", [&] {
    return !value_or_throw(plane.get_admin_client().send_request({.path = widgets.get_crd_path()}))
                .is_ok();
  });
}

WebhookProcess::WebhookProcess(const Value& crd, const std::string& rules) {
  files_.write_file("crd.json", to_json(crd));
  files_.write_file("rules.yaml", rules);
  issue_certificate(files_, "ca", "/CN=webhook CA");
  rotate_certificate("first");
  fs::create_symlink("..data/tls.crt", files_.get_path("tls.crt"));
  fs::create_symlink("..data/tls.key", files_.get_path("tls.key"));
}

std::vector<std::string> WebhookProcess::build_command() const {
  return {kCrdsmith,
          "serve",
          "--rules=" + files_.get_path("rules.yaml"),
          "--crds=" + files_.get_path("crd.json"),
          "--tls-cert=" + files_.get_path("tls.crt"),
          "--tls-key=" + files_.get_path("tls.key")};
}

void WebhookProcess::start_server(const std::vector<std::string>& flags) {
  std::vector<std::string> arguments = {"sh", "-c", R"(exec "$@" >"$OUT" 2>"$LOG")", "sh"};
  arguments.append_range(build_command());
  arguments.append_range(
      std::vector<std::string>{"--port", std::to_string(get_port()), "-o", "json"});
  arguments.append_range(flags);
  const std::string out = files_.write_file("out", "");
  program_ = std::make_unique<Program>(
      arguments, EnvironmentVariables{{"OUT", out}, {"LOG", files_.write_file("log", "")}});
  wait_until("serve to start", [&] { return value_or_throw(read_file(out)).ends_with("}\n"); });
  Value printed = value_or_throw(parse_json(value_or_throw(read_file(out)), "<stdout>"));
  if (printed["port"].is_null()) throw std::runtime_error(read_log());
  address_ = std::move(printed);
}

void WebhookProcess::rotate_certificate(const std::string& name) const {
  fs::create_directory(files_.get_path(name));
  issue_certificate(files_, name + "/tls", "/CN=" + name, "ca", "IP:127.0.0.1");
  fs::create_directory_symlink(name, files_.get_path("..data_tmp"));
  fs::rename(files_.get_path("..data_tmp"), files_.get_path("..data"));
}

Value WebhookProcess::add_conversion_webhook(
    Value crd, const std::string& path, const std::vector<std::string>& review_versions) const {
  Value& conversion = crd.ensure("spec").ensure("conversion");
  conversion.ensure("strategy") = "Webhook";
  conversion.ensure("webhook") = Value::map(
      {{"conversionReviewVersions", Value::list_of(review_versions)},
       {"clientConfig",
        Value::map({{"url", fmt::format("https://127.0.0.1:{}{}", get_port(), path)},
                    {"caBundle", encode_base64(value_or_throw(read_file(get_ca_file())))}})}});
  return crd;
}

TlsClient WebhookProcess::connect_client(const std::string& identity) const {
  return {get_port(), get_ca_file(), identity.empty() ? "" : files_.get_path(identity)};
}

std::string WebhookProcess::read_log() const {
  return value_or_throw(read_file(files_.get_path("log")));
}

void WebhookProcess::wait_for_log(const std::string& text) const {
  wait_until(text + " in the log", [&] { return read_log().contains(text); });
}

}  // namespace crdsmith::testing
