#include "generators/webhook/webhook_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "encoding/json/json.hpp"
#include "generators/webhook/strategic_merge.hpp"
#include "generators/webhook/webhook_fields.hpp"
#include "k8s/formats/names.hpp"
#include "k8s/formats/url.hpp"

namespace crdsmith::generators {
namespace {

// A string field of a webhook, and the values that the API server accepts.
struct WebhookEnum {
  std::string_view name;
  std::vector<std::string> values;

  // Returns the value that equals `text` when case is ignored, or else `text`.
  std::string get_canonical_value(const std::string& text) const {
    const auto found = std::ranges::find(values, to_lowercase(text), to_lowercase);
    return found != values.end() ? *found : text;
  }

  Result<> check_value(const std::string& text) const {
    if (std::ranges::contains(values, text)) return {};
    std::string hint = "write one of them";
    for (const std::string& value : values) {
      if (compute_edit_distance(to_lowercase(text), to_lowercase(value)) < value.size() / 2)
        hint = fmt::format("did you mean {}?", value);
    }
    return make_bad_input_error(
        fmt::format("{}: \"{}\" is not one of {}", name, text, join_strings(values)), hint);
  }
};

class WebhookBuilder {
 public:
  WebhookBuilder(const markers::Marker& marker, const markers::MarkerCollector& collector)
      : marker_(marker), arguments_(marker.arguments), collector_(collector) {}

  std::optional<Value> build_webhook() {
    for (const std::string& version : arguments_["webhookVersions"].texts())
      report_if_error(WebhookEnum{"webhookVersions", {"v1"}}.check_value(version));
    Result<Value> patched = patch_webhook(build_unpatched_webhook());
    if (!patched) {
      report_if_error(std::unexpected(std::move(patched).error()));
      return std::nullopt;
    }
    check_required_fields(*patched);
    check_policies_and_rules(*patched);
    report_if_misuse(check_name((*patched)["name"].text()));
    if (!has_error_) report_if_misuse(check_client_config((*patched)["clientConfig"]));
    if (has_error_) return std::nullopt;
    return *std::move(patched);
  }

 private:
  void report_if_error(const Result<>& result) {
    marker_.report_if_error(result);
    has_error_ = has_error_ || !result;
  }

  void report_if_misuse(const Result<>& result) const {
    collector_.report_if_misuse(marker_, result);
  }

  bool is_mutating() const { return arguments_["mutating"].is_true(); }

  std::string get_argument_or_default(std::string_view name, const std::string& fallback) const {
    return arguments_[name].text().empty() ? fallback : arguments_[name].text();
  }

  Value build_client_config() {
    const std::string& path = arguments_["path"].text();
    const std::string& url = arguments_["url"].text();
    if (path.empty() == url.empty()) {
      report_if_error(make_bad_input_error("exactly one of the arguments path and url is required",
                                           "path calls a Service, and url any other server"));
    }
    if (path.empty()) return Value::map({{"url", url}});
    Value service =
        Value::map({{"name", get_argument_or_default("serviceName", "webhook-service")},
                    {"namespace", get_argument_or_default("serviceNamespace", "system")},
                    {"path", path}});
    if (const Value* port = arguments_.find("servicePort")) service.ensure("port") = *port;
    return Value::map({{"service", std::move(service)}});
  }

  Value build_rule() const {
    Value rule = Value::map();
    for (const std::string& group : arguments_["groups"].texts())
      rule.ensure("apiGroups").append(group == "core" ? "" : group);
    for (const std::string& verb : arguments_["verbs"].texts())
      rule.ensure("operations").append(operation_.get_canonical_value(verb));
    rule.ensure("apiVersions") = arguments_["versions"];
    rule.ensure("resources") = arguments_["resources"];
    return rule;
  }

  Value build_unpatched_webhook() {
    Value webhook = Value::map({{"admissionReviewVersions", arguments_["admissionReviewVersions"]},
                                {"clientConfig", build_client_config()},
                                {"name", arguments_["name"]},
                                {"rules", Value::list({build_rule()})}});
    for (const WebhookEnum* field :
         {&failure_policy_, &match_policy_, &side_effects_, &reinvocation_policy_}) {
      const std::string value = field->get_canonical_value(arguments_[field->name].text());
      if (value.empty() && field != &failure_policy_) continue;
      if (field == &match_policy_) report_if_error(field->check_value(value));
      if (field == &reinvocation_policy_ && !accepts_reinvocation_policy(value)) continue;
      webhook.ensure(field->name) = value;
    }
    if (arguments_["timeoutSeconds"].integer() != 0)
      webhook.ensure("timeoutSeconds") = arguments_["timeoutSeconds"];
    return webhook;
  }

  // controller-gen omits an invalid reinvocationPolicy.
  bool accepts_reinvocation_policy(const std::string& value) const {
    const Result<> result =
        is_mutating() ? reinvocation_policy_.check_value(value)
                      : make_bad_input_error("reinvocationPolicy has no effect with mutating=false",
                                             "remove the argument");
    // Never is the only behaviour of a validating webhook, so that value is redundant but correct.
    if (value != "Never") report_if_misuse(result);
    return result.has_value();
  }

  Result<Value> patch_webhook(Value webhook) const {
    if (const std::string& text = arguments_["patch"].text(); !text.empty()) {
      Result<Value> patch = parse_json(text, "patch");
      if (!patch)
        return make_bad_input_error(patch.error().message, "write a JSON object in backticks");
      TRY(check_webhook_patch(*patch, is_mutating()));
      TRY(apply_strategic_merge_patch(webhook, *std::move(patch)));
    }
    return normalize_webhook(webhook, is_mutating());
  }

  void check_required_fields(const Value& webhook) {
    if (const Value* side_effects = webhook.find("sideEffects")) {
      report_if_error(side_effects_.check_value(side_effects->text()));
    } else {
      report_if_error(make_bad_input_error("sideEffects is required",
                                           "add sideEffects=None or sideEffects=NoneOnDryRun"));
    }
    if (const Value* timeout = webhook.find("timeoutSeconds");
        timeout != nullptr && (timeout->integer() < 1 || timeout->integer() > 30)) {
      report_if_error(make_bad_input_error(
          fmt::format("timeoutSeconds is {}, but must be from 1 to 30", timeout->integer())));
    }
    const std::vector<std::string> versions = webhook["admissionReviewVersions"].texts();
    const Result<> version_error = make_bad_input_error(
        "admissionReviewVersions must include v1 or v1beta1", "write admissionReviewVersions=v1");
    if (versions.empty()) {
      report_if_error(version_error);
    } else if (!std::ranges::contains(versions, "v1") &&
               !std::ranges::contains(versions, "v1beta1")) {
      report_if_misuse(version_error);
    }
  }

  void check_policies_and_rules(const Value& webhook) const {
    for (const WebhookEnum* field : {&failure_policy_, &match_policy_, &reinvocation_policy_}) {
      // An invalid matchPolicy argument has already been reported as an error.
      if (const Value* value = webhook.find(field->name);
          value != nullptr && (field != &match_policy_ || *value != arguments_[field->name]))
        report_if_misuse(field->check_value(value->text()));
    }
    for (const Value& rule : webhook["rules"].items()) {
      for (const std::string& operation : rule["operations"].texts())
        report_if_misuse(operation_.check_value(operation));
      report_if_misuse(check_webhook_rule_field(rule["apiGroups"], "groups"));
      report_if_misuse(check_webhook_rule_field(rule["apiVersions"], "versions"));
      report_if_misuse(check_webhook_rule_field(rule["operations"], "verbs"));
      if (rule["resources"].is_null()) report_if_misuse(check_webhook_rule_field({}, "resources"));
    }
  }

  static Result<> check_webhook_rule_field(const Value& list, std::string_view name) {
    if (list.items().empty()) {
      return make_bad_input_error(fmt::format("{} is empty", name),
                                  name == "groups" ? "the core group is groups=core" : "");
    }
    if (list.items().size() == 1 || !std::ranges::contains(list.texts(), "*")) return {};
    return make_bad_input_error(fmt::format("{} has other items besides *", name),
                                "remove * or the other items");
  }

  static Result<> check_name(const std::string& name) {
    if (formats::validate_dns1123_subdomain(name).empty() && std::ranges::count(name, '.') >= 2)
      return {};
    return make_bad_input_error(
        fmt::format("the name \"{}\" is not a lowercase domain name with at least three segments",
                    name),
        "write a name such as widgets.example.com");
  }

  static Result<> check_client_config(const Value& config) {
    const Value* service = config.find("service");
    const Value* url = config.find("url");
    if ((service == nullptr) == (url == nullptr)) {
      return make_bad_input_error("clientConfig must have exactly one of service and url",
                                  "set the other to null in the patch");
    }
    if (url != nullptr) {
      const Result<formats::Url> parsed = formats::parse_url(url->text());
      if (parsed && parsed->scheme == "https" && !parsed->host.empty()) return {};
      return make_bad_input_error(fmt::format("the url \"{}\" is not an HTTPS URL", url->text()),
                                  "write url=\"https://HOST/PATH\"");
    }
    if (const std::string& path = (*service)["path"].text();
        !path.empty() && !path.starts_with('/')) {
      return make_bad_input_error(fmt::format("the path \"{}\" does not start with /", path),
                                  fmt::format("did you mean /{}?", path));
    }
    const Value* port = service->find("port");
    if (port == nullptr || (port->integer() >= 1 && port->integer() <= 65535)) return {};
    return make_bad_input_error(
        fmt::format("servicePort is {}, but must be from 1 to 65535", port->integer()));
  }

  const WebhookEnum failure_policy_{"failurePolicy", {"Fail", "Ignore"}};
  const WebhookEnum match_policy_{"matchPolicy", {"Exact", "Equivalent"}};
  const WebhookEnum side_effects_{"sideEffects", {"None", "NoneOnDryRun"}};
  const WebhookEnum reinvocation_policy_{"reinvocationPolicy", {"Never", "IfNeeded"}};
  const WebhookEnum operation_{"verbs", {"CREATE", "UPDATE", "DELETE", "CONNECT", "*"}};

  const markers::Marker& marker_;
  const Value& arguments_;
  const markers::MarkerCollector& collector_;
  bool has_error_ = false;
};

}  // namespace

std::optional<Value> build_webhook(const markers::Marker& marker,
                                   const markers::MarkerCollector& collector) {
  return WebhookBuilder(marker, collector).build_webhook();
}

}  // namespace crdsmith::generators
