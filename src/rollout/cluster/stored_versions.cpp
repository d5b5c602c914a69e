#include "rollout/cluster/stored_versions.hpp"

#include <fmt/format.h>

#include "base/option_name.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/wait.hpp"

namespace crdsmith::rollout {
namespace {

constexpr const char* kMigratingCondition = "StorageMigrating";

}  // namespace

bool has_running_builtin_migration(const schema::Crd& crd) {
  return crd.get_condition(kMigratingCondition)["status"].text() == "True";
}

bool has_failed_builtin_migration(const schema::Crd& crd) {
  return crd.get_condition(kMigratingCondition)["reason"].text() == "MigrationFailed";
}

Result<schema::Crd> wait_for_builtin_migration(RolloutContext& context, schema::Crd crd) {
  if (!has_running_builtin_migration(crd)) return crd;
  Wait wait(context, crd.get_name(), "its StorageVersionMigration to end", context.options.timeout);
  while (has_running_builtin_migration(crd)) {
    if (!wait.sleep_before_retry()) {
      return make_refused_error(
          fmt::format("a StorageVersionMigration is in progress: {}",
                      crd.get_condition(kMigratingCondition)["message"].text()),
          "run again once it has ended, or raise " + format_option("timeout"));
    }
    crd = TRY(get_crd(context.client, crd.get_name()));
  }
  return crd;
}

std::vector<std::string> get_possibly_stored_versions(const schema::Crd& crd) {
  return has_failed_builtin_migration(crd) ? crd.get_version_names() : crd.get_stored_versions();
}

bool has_unfinished_migration(const schema::Crd& crd) {
  return get_possibly_stored_versions(crd) != std::vector<std::string>{crd.get_storage_version()} ||
         has_checkpoint(crd);
}

client::Request build_stored_versions_patch(const schema::Crd& crd,
                                            const std::vector<std::string>& versions) {
  Value patch;
  Value& status = patch.ensure("status");
  status.ensure("storedVersions") = Value::list_of(versions);
  if (has_failed_builtin_migration(crd)) {
    status.ensure("conditions") = crd.get_document()["status"]["conditions"];
    for (Value& condition : status.ensure("conditions").items()) {
      if (condition["type"].text() != kMigratingCondition) continue;
      condition.ensure("reason") = "MigratedByCrdsmith";
      condition.ensure("message") =
          "The migration failed, and crdsmith has since migrated all objects";
    }
  }
  return build_merge_patch(k8s::get_resource_version(crd.get_document()),
                           get_crd_path(crd.get_name()) + "/status", kMigrationManager, patch);
}

}  // namespace crdsmith::rollout
