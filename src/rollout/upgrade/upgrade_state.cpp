#include "rollout/upgrade/upgrade_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/migrate/last_applied.hpp"
#include "rollout/upgrade/pause.hpp"
#include "rollout/upgrade/stages.hpp"

namespace crdsmith::rollout {
namespace {

constexpr int kFormatVersion = 1;

Result<Value> read_annotation(const schema::Crd& crd, const char* key) {
  const Value* text = crd.get_metadata()["annotations"].find(key);
  if (text == nullptr) return Value();
  return parse_json(text->text(), fmt::format("the annotation {}", key));
}

// Without a saved original CRD, the old version that was stored last is assumed to have been the
// only served one.
schema::Crd infer_original_crd(const schema::Crd& paused, const schema::Crd& old_versions,
                               const DesiredCrd& desired) {
  Value document = desired.crd.get_document();
  document.ensure("spec").ensure("versions") = old_versions.get_spec()["versions"];
  document.ensure("spec").ensure("conversion") = paused.get_spec()["conversion"];
  const schema::Crd crd(std::move(document));
  std::string version =
      copy_with_served_versions(crd, crd.get_version_names()).get_working_version();
  for (const std::string& stored : paused.get_stored_versions()) {
    if (crd.has_version(stored)) version = stored;
  }
  return copy_with_served_versions(copy_with_storage_version(crd, version), {version});
}

}  // namespace

Result<UpgradeState> read_upgrade_state(const schema::Crd& crd) {
  const Value state = TRY(read_annotation(crd, kUpgradeAnnotation));
  if (!state.is_null() && state["v"] != Value(kFormatVersion)) {
    return make_refused_error(fmt::format("the annotation {} has the unknown format version {}",
                                          kUpgradeAnnotation, to_json(state["v"])),
                              "finish the upgrade with the release of crdsmith that began it");
  }
  return UpgradeState{state["listTypes"], state["original"],
                      TRY(read_annotation(crd, kRulesAnnotation))};
}

DesiredCrd copy_with_upgrade_state(DesiredCrd stage, const UpgradeState& state) {
  Value record;
  if (!state.list_types.is_null()) record.ensure("listTypes") = state.list_types;
  if (!state.original.is_null()) record.ensure("original") = state.original;
  if (record.is_null() && state.rules.is_null()) return stage;
  Value document = stage.crd.get_document();
  Value& annotations = document.ensure("metadata").ensure("annotations");
  record.ensure("v") = kFormatVersion;
  annotations.ensure(kUpgradeAnnotation) = to_json(record);
  if (!state.rules.is_null()) annotations.ensure(kRulesAnnotation) = to_json(state.rules);
  stage.crd = schema::Crd(std::move(document));
  return stage;
}

bool has_upgrade_state(const schema::Crd& crd) {
  const Value& annotations = crd.get_metadata()["annotations"];
  return annotations.find(kUpgradeAnnotation) != nullptr ||
         annotations.find(kRulesAnnotation) != nullptr;
}

Result<schema::Crd> remove_upgrade_state(client::ApiClient& client, const schema::Crd& crd) {
  Value patch;
  patch.ensure("metadata").ensure("annotations") =
      Value::map({{kUpgradeAnnotation, Value()}, {kRulesAnnotation, Value()}});
  const auto send_patch = [&](const schema::Crd& current) {
    return client.send_request(build_merge_patch(k8s::get_resource_version(current.get_document()),
                                                 get_crd_path(crd.get_name()), kMigrationManager,
                                                 patch));
  };
  return update_crd_with_retry(client, crd, send_patch, [&](const schema::Crd& current) {
    return current.get_spec()["versions"] == crd.get_spec()["versions"];
  });
}

Value extract_conversion_rules(const rules::RuleFile& file) {
  return Value::map({{"apiVersion", "crdsmith/v1"},
                     {"kind", "Rules"},
                     {"crd", file.get_crd_name()},
                     {"versions", file.get_versions_section()}});
}

Value summarize_original_crd(const schema::Crd& live, const std::string& storage_version) {
  Value original = Value::map({{"spec", live.get_spec()}});
  Value& versions = original.ensure("spec").ensure("versions") = Value::list();
  for (Value version : live.get_spec()["versions"].items()) {
    const std::string name = version["name"].text();
    // An interrupted run may have left the versions that it added for dry runs.
    if (name == kTrialVersion ||
        (name == storage_version && live.has_version(kTrialVersion) && !live.is_served(name))) {
      continue;
    }
    version.erase("schema");
    versions.append(std::move(version));
  }
  for (const char* field : {"labels", "annotations"}) {
    for (const auto& [key, value] : live.get_metadata()[field].members()) {
      const std::array excluded = {kLastAppliedAnnotation, kCheckpointAnnotation,
                                   kUpgradeAnnotation};
      if (!std::ranges::contains(excluded, key))
        original.ensure("metadata").ensure(field).ensure(key) = value;
    }
  }
  return original;
}

DesiredCrd rebuild_original_crd(const schema::Crd& paused, const UpgradeState& state,
                                const DesiredCrd& desired) {
  const schema::Crd old_versions = extract_old_versions(paused, desired.crd.get_storage_version());
  DesiredCrd original{.location = "the CRD before the upgrade",
                      .field_manager = desired.field_manager};
  if (state.original.is_null()) {
    original.crd = infer_original_crd(paused, old_versions, desired);
    return original;
  }
  Value document = state.original;
  for (const char* key : {"apiVersion", "kind"}) document.ensure(key) = paused.get_document()[key];
  document.ensure("metadata").ensure("name") = paused.get_name();
  for (Value& version : document.ensure("spec").ensure("versions").items()) {
    const std::string name = version["name"].text();
    version.ensure("schema") =
        (old_versions.has_version(name) ? old_versions : desired.crd).get_version(name)["schema"];
  }
  original.crd = schema::Crd(std::move(document));
  return original;
}

}  // namespace crdsmith::rollout
