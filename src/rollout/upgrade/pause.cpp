#include "rollout/upgrade/pause.hpp"

#include <fmt/format.h>

#include "base/option_name.hpp"
#include "rollout/upgrade/backported_fields.hpp"

namespace crdsmith::rollout {
namespace {

// The version has no subresources, so one write converts spec and status together.
Value build_schemaless_version(const std::string& name, bool is_served) {
  Value version = Value::map({{"name", name}, {"served", is_served}, {"storage", false}});
  version.ensure("schema").ensure("openAPIV3Schema") =
      Value::map({{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}});
  return version;
}

Value& ensure_root_schema(Value& version) {
  return version.ensure("schema").ensure("openAPIV3Schema");
}

bool has_shape_field(const schema::Crd& crd, const std::string& version) {
  return !crd.get_openapi_schema(version)["properties"][kShapeField].is_null();
}

}  // namespace

bool is_paused(const schema::Crd& crd) {
  return crd.get_served_versions() == std::vector<std::string>{kPauseVersion};
}

Result<> reject_paused_crd(const schema::Crd& crd) {
  if (!is_paused(crd)) return {};
  return make_refused_error(
      fmt::format("its objects are part way through a conversion to {}",
                  get_conversion_target(crd)),
      fmt::format("run crdsmith upgrade again with the CRD and {} that began it: as before to "
                  "finish it, or with {} to return to the old version",
                  format_option("rules"), format_option("reverse")));
}

std::string get_conversion_target(const schema::Crd& paused) {
  for (const std::string& version : paused.get_version_names()) {
    if (version != kPauseVersion && !has_shape_field(paused, version)) return version;
  }
  return paused.get_storage_version();
}

DesiredCrd build_paused_crd(const schema::Crd& live, const DesiredCrd& desired) {
  const std::string storage_version = desired.crd.get_storage_version();
  Value versions = extract_old_versions(live, storage_version).get_spec()["versions"];
  for (Value& version : versions.items()) {
    version.ensure("served") = false;
    version.ensure("storage") = false;
    const Value shape_field = Value::map({{"type", "string"}, {"default", version["name"]}});
    ensure_root_schema(version).ensure("properties").ensure(kShapeField) = shape_field;
  }
  versions.append(build_schemaless_version(storage_version, false));
  versions.items().back().ensure("storage") = true;
  versions.append(build_schemaless_version(kPauseVersion, true));

  Value document = desired.crd.get_document();
  document.ensure("spec").ensure("versions") = std::move(versions);
  document.ensure("spec").ensure("conversion") = Value::map({{"strategy", "None"}});
  return {schema::Crd(std::move(document)), desired.location + ", as staged for the conversion",
          desired.field_manager};
}

Value build_trial_versions(const schema::Crd& live, const std::string& storage_version) {
  Value versions = live.get_spec()["versions"];
  if (!live.has_version(storage_version))
    versions.append(build_schemaless_version(storage_version, false));
  if (!live.has_version(kTrialVersion))
    versions.append(build_schemaless_version(kTrialVersion, true));
  // An interrupted rollback leaves `kTrialVersion` unserved.
  for (Value& version : versions.items()) {
    if (version["name"].text() == kTrialVersion) version.ensure("served") = true;
  }
  return versions;
}

schema::Crd extract_old_versions(const schema::Crd& live, const std::string& storage_version) {
  Value document = live.get_document();
  Value& versions = document.ensure("spec").ensure("versions") = Value::list();
  for (const std::string& name : live.get_version_names()) {
    if (name == storage_version || name == kPauseVersion || name == kTrialVersion) continue;
    Value version = live.get_version(name);
    if (has_shape_field(live, name))
      ensure_root_schema(version).ensure("properties").erase(kShapeField);
    remove_backported_fields(version);
    versions.append(std::move(version));
  }
  return schema::Crd(std::move(document));
}

std::string get_shape_version(const Value& object, const std::string& conversion_target) {
  const std::string& shape = object[kShapeField].text();
  return shape.empty() ? conversion_target : shape;
}

}  // namespace crdsmith::rollout
