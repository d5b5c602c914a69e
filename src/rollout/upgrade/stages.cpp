#include "rollout/upgrade/stages.hpp"

#include <algorithm>

#include "rollout/cluster/stored_versions.hpp"
#include "rollout/upgrade/backported_fields.hpp"
#include "rollout/upgrade/pause.hpp"

namespace crdsmith::rollout {
namespace {

schema::Crd copy_with_version_flag(const schema::Crd& crd, const char* flag,
                                   const std::vector<std::string>& names) {
  Value document = crd.get_document();
  for (Value& version : document.ensure("spec").ensure("versions").items()) {
    const bool is_set = std::ranges::contains(names, version["name"].text());
    version.ensure(flag) = is_set;
  }
  return schema::Crd(std::move(document));
}

}  // namespace

schema::Crd copy_with_storage_version(const schema::Crd& crd, const std::string& version) {
  return copy_with_version_flag(crd, "storage", {version});
}

schema::Crd copy_with_served_versions(const schema::Crd& crd,
                                      const std::vector<std::string>& versions) {
  return copy_with_version_flag(crd, "served", versions);
}

Stages::Stages(const schema::Crd& live, const DesiredCrd& desired, const schema::Crd& outcome)
    : desired_served_versions_(desired.crd.get_served_versions()),
      old_storage_version_(live.get_storage_version()),
      with_new_storage_(desired) {
  const std::string storage_version = desired.crd.get_storage_version();
  Value document = desired.crd.get_document();
  Value& spec = document.ensure("spec");
  for (const std::string& name : live.get_version_names()) {
    if (desired.crd.has_version(name)) continue;
    versions_to_remove_.push_back(name);
    Value version = live.get_version(name);
    version.ensure("storage") = false;
    spec.ensure("versions").append(std::move(version));
  }
  // A release that removes a version often removes the webhook too, which the old objects still
  // need. That webhook cannot convert to a storage version that the live CRD lacks.
  if (live.has_conversion_webhook() && !outcome.has_conversion_webhook() &&
      live.has_version(storage_version)) {
    spec.ensure("conversion") = live.get_spec()["conversion"];
  }
  const std::vector<std::string> stored_versions = get_possibly_stored_versions(live);
  const bool has_webhook =
      outcome.has_conversion_webhook() || spec["conversion"]["strategy"].text() == "Webhook";
  for (Value& version : spec.ensure("versions").items()) {
    const std::string name = version["name"].text();
    // Objects are checked through their old versions, and ownerReferences still reference those
    // versions.
    if (live.is_served(name) ||
        (has_webhook && name != storage_version && std::ranges::contains(stored_versions, name))) {
      version.ensure("served") = true;
    }
    if (!std::ranges::contains(versions_to_remove_, name)) continue;
    remove_backported_fields(version);
    const Value& source_version = desired.crd.get_version(storage_version);
    if (name == kPauseVersion) {
      backport_schema(version, source_version);
    } else if (!has_webhook && !is_paused(live)) {
      backport_fields(version, source_version);
    }
  }
  with_new_storage_.crd = schema::Crd(std::move(document));
  with_new_storage_.location += ", with the live versions beside its own";
}

DesiredCrd Stages::build_with_new_versions() const {
  DesiredCrd stage = with_new_storage_;
  stage.crd = copy_with_storage_version(stage.crd, old_storage_version_);
  return stage;
}

DesiredCrd Stages::build_with_unserved_old_versions() const {
  DesiredCrd stage = with_new_storage_;
  stage.crd = copy_with_served_versions(stage.crd, desired_served_versions_);
  return stage;
}

}  // namespace crdsmith::rollout
