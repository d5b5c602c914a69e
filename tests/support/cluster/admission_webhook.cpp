#include "support/cluster/admission_webhook.hpp"

#include <fmt/format.h>

#include "encoding/json/json.hpp"

namespace crdsmith::testing {

AdmissionWebhook::AdmissionWebhook(const ControlPlane& plane, const Widgets& widgets,
                                   const std::string& kind, ReviewHandler review,
                                   int timeout_seconds)
    : plane_(plane),
      server_(plane, [this, review = std::move(review)](const ServerRequest& request) {
        Value message = value_or_throw(parse_json(request.body, "review"));
        const bool is_probe = message["request"]["name"].text() == "probe";
        is_called_ = true;
        Value response = is_probe ? Value() : review(message["request"]);
        if (response["allowed"].is_null()) response.ensure("allowed") = true;
        response.ensure("uid") = message["request"]["uid"];
        message.ensure("response") = response;
        return ServerResponse{.body = to_json(message)};
      }) {
  Value configuration = from_yaml(fmt::format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: {0}WebhookConfiguration
metadata: {{name: {1}}}
webhooks:
  - name: {1}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: {2}
    rules: [{{apiGroups: [{1}], apiVersions: ["*"], resources: [widgets], operations: [CREATE, UPDATE]}}]
)",
                                              kind, widgets.get_group(), timeout_seconds));
  configuration.ensure("webhooks").items()[0].ensure("clientConfig") =
      server_.build_client_config();
  const client::Resource resource{"admissionregistration.k8s.io/v1",
                                  to_lowercase(kind) + "webhookconfigurations"};
  value_or_throw(plane.get_admin_client().execute_request(
      {.method = "POST", .path = resource.format_path(), .body = to_json(configuration)}));
  path_ = resource.format_object_path(configuration);

  const std::string version = widgets.get_live_crd().get_working_version();
  const Value probe = widgets.build_object(version, "probe", "{}");
  wait_until("the webhook to be called", [&] {
    value_or_throw(plane.get_admin_client().send_request(
        {.method = "PATCH",
         .path = widgets.get_resource(version).format_object_path(probe),
         .query = {{"dryRun", "All"}, {"fieldManager", "probe"}},
         .body = to_json(probe),
         .content_type = client::kApplyPatch}));
    return is_called_.load();
  });
}

AdmissionWebhook::~AdmissionWebhook() {
  std::ignore = plane_.get_admin_client().send_request({.method = "DELETE", .path = path_});
}

}  // namespace crdsmith::testing
