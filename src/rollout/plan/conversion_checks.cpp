#include "rollout/plan/conversion_checks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "rollout/upgrade/pause.hpp"
#include "schema/structural_check.hpp"

namespace crdsmith::rollout {
namespace {

// Client-side conversion assumes that an object or a managedFields entry at the target version is
// already converted.
Result<> check_target_is_unused(const schema::Crd& live, const schema::Crd& next,
                                const conversion::Converter& converter) {
  const std::string target = next.get_storage_version();
  if (is_paused(live) ||
      !(live.is_served(target) || std::ranges::contains(live.get_stored_versions(), target)))
    return {};
  const schema::Schema current = live.build_schema(target);
  if (schema::is_superset(converter.get_schema(target), current)) return {};
  for (const std::string& version : live.get_version_names()) {
    if (!find_changed_version(converter, {version}, target) ||
        !schema::is_superset(current, converter.get_schema(version)))
      continue;
    return make_refused_error(
        fmt::format("the live CRD has {} with the fields of {}, so objects and managedFields of "
                    "{} cannot be told from converted ones",
                    target, version, target),
        fmt::format(
            "give the new shape a version of its own, or first upgrade to a CRD that has only {}",
            version));
  }
  return {};
}

}  // namespace

// Objects conform to the live CRD's schemas, even if the next one redefines a version.
Result<std::optional<conversion::Converter>> load_converter(const rules::RuleFile* rules,
                                                            const schema::Crd& live,
                                                            const schema::Crd& next) {
  if (rules == nullptr || !rules->has_versions()) return std::nullopt;
  schema::Crd old_versions = extract_old_versions(live, next.get_storage_version());
  Value document = next.get_document();
  Value& versions = document.ensure("spec").ensure("versions") = Value::list();
  for (const std::string& name : next.get_version_names()) {
    if (!old_versions.has_version(name)) versions.append(next.get_version(name));
  }
  const std::array crds = {std::move(old_versions), schema::Crd(std::move(document))};
  return TRY(conversion::Converter::load(rules, crds));
}

std::optional<std::string> find_changed_version(const conversion::Converter& converter,
                                                const std::vector<std::string>& versions,
                                                const std::string& target) {
  for (const std::string& version : versions) {
    if (std::ranges::contains(converter.get_versions(), version) &&
        !converter.changes_only_api_version(version, target)) {
      return version;
    }
  }
  return std::nullopt;
}

Result<> check_pause_preconditions(const schema::Crd& live, const schema::Crd& next,
                                   const conversion::Converter& converter) {
  if (const auto served =
          find_changed_version(converter, next.get_served_versions(), next.get_storage_version());
      served && !next.has_conversion_webhook()) {
    return make_refused_error(
        fmt::format("the new CRD serves {} beside {} with no webhook to convert them", *served,
                    next.get_storage_version()),
        fmt::format("stop serving {}, or point the CRD at crdsmith serve", *served));
  }
  return check_target_is_unused(live, next, converter);
}

}  // namespace crdsmith::rollout
