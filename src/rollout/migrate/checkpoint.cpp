#include "rollout/migrate/checkpoint.hpp"

#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"

namespace crdsmith::rollout {

bool has_checkpoint(const schema::Crd& crd) {
  return crd.get_metadata()["annotations"].find(kCheckpointAnnotation) != nullptr;
}

std::optional<std::uint64_t> read_checkpoint(const schema::Crd& crd) {
  const auto saved =
      parse_json(crd.get_metadata()["annotations"][kCheckpointAnnotation].text(), "");
  if (!saved || (*saved)["uid"] != crd.get_metadata()["uid"] ||
      (*saved)["generation"] != crd.get_metadata()["generation"]) {
    return std::nullopt;
  }
  return parse_number<std::uint64_t>((*saved)["settledAt"].text());
}

Result<schema::Crd> write_checkpoint(client::ApiClient& client, const schema::Crd& crd,
                                     std::optional<std::uint64_t> revision) {
  Value patch;
  Value& annotation = patch.ensure("metadata").ensure("annotations").ensure(kCheckpointAnnotation);
  if (revision) {
    annotation = to_json(Value::map({{"uid", crd.get_metadata()["uid"]},
                                     {"generation", crd.get_metadata()["generation"]},
                                     {"settledAt", std::to_string(*revision)}}));
  }
  const auto send = [&](const schema::Crd& current) {
    // Without this resourceVersion precondition, a slower run could add a checkpoint after another
    // run has finished.
    const std::string guard = revision ? k8s::get_resource_version(current.get_document()) : "";
    return client.send_request(
        build_merge_patch(guard, get_crd_path(crd.get_name()), kMigrationManager, patch));
  };
  return update_crd_with_retry(client, crd, send, [&](const schema::Crd& current) {
    return current.get_metadata()["generation"] == crd.get_metadata()["generation"];
  });
}

}  // namespace crdsmith::rollout
