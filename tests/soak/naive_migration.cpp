#include "soak/naive_migration.hpp"

#include "encoding/json/json.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing::soak {

void migrate_objects_naively(client::HttpApiClient& client, const Api& api) {
  const auto patch_crd = [&](const std::string& subresource, const Value& patch) {
    value_or_throw(
        client.execute_request({.method = "PATCH",
                                .path = rollout::get_crd_path("widgets." + api.group) + subresource,
                                .body = to_json(patch),
                                .content_type = client::kMergePatch}));
  };
  patch_crd("", api.build_crd({kNew, kOld}));

  const client::Resource widgets{api.group + "/" + kNew, "widgets"};
  client::ApiResponse list;
  wait_until("the new version", [&] {
    list = value_or_throw(client.send_request({.path = widgets.format_path()}));
    return list.is_ok();
  });
  for (const Value& object : list.body["items"].items()) {
    // A conflict is assumed to mean that another client has rewritten the object.
    value_or_throw(client.send_request(
        {.method = "PUT", .path = widgets.format_object_path(object), .body = to_json(object)}));
  }
  patch_crd("/status", from_yaml("{status: {storedVersions: [v1]}}"));
  patch_crd("", api.build_crd({kNew}));
}

}  // namespace crdsmith::testing::soak
