#include "rollout/apply/webhook_policy.hpp"

#include <fmt/format.h>

#include "base/option_name.hpp"
#include "conversion/preserved/admission_policy.hpp"
#include "encoding/json/json.hpp"
#include "rollout/apply/crd_write.hpp"
#include "rollout/cluster/live_crds.hpp"

namespace crdsmith::rollout {
namespace {

std::string get_manifest_path(const Value& manifest) {
  const bool is_binding = manifest["kind"].text().ends_with("Binding");
  const client::Resource resource{
      manifest["apiVersion"].text(),
      is_binding ? "validatingadmissionpolicybindings" : "validatingadmissionpolicies"};
  return resource.format_object_path(manifest);
}

}  // namespace

Result<> apply_webhook_policy(RolloutContext& context, const schema::Crd& crd, bool is_dry_run) {
  for (const Value& manifest : conversion::build_preserved_data_policy(crd)) {
    const client::Request request{.method = "PATCH",
                                  .path = get_manifest_path(manifest),
                                  .query = {{"fieldManager", "crdsmith"}, {"force", "true"}},
                                  .body = to_json(manifest),
                                  .content_type = client::kApplyPatch};
    const client::ApiResponse reply =
        TRY(context.client.send_request(is_dry_run ? make_dry_run_request(request) : request));
    if (reply.is_ok()) continue;
    if (!is_dry_run || !is_rejection(reply)) return reply.to_error();
    return make_refused_error(
        fmt::format("the {} that protects the webhook's data cannot be installed: {}",
                    manifest["kind"].text(), format_status_causes(reply)),
        fmt::format("grant that permission, or pass {} if it is installed another way or the "
                    "webhook is not crdsmith serve",
                    format_option("no_webhook_policy")));
  }
  return {};
}

Result<> delete_webhook_policy(RolloutContext& context, const schema::Crd& crd) {
  for (const Value& manifest : conversion::build_preserved_data_policy(crd)) {
    const client::ApiResponse reply =
        TRY(context.client.send_request({.method = "DELETE", .path = get_manifest_path(manifest)}));
    if (!reply.is_ok() && reply.status_code != client::ApiResponse::kNotFound &&
        !is_rejection(reply)) {
      return reply.to_error();
    }
  }
  return {};
}

}  // namespace crdsmith::rollout
