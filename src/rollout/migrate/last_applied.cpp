#include "rollout/migrate/last_applied.hpp"

#include <algorithm>

#include "encoding/json/json.hpp"
#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::rollout {
namespace {

// Returns null if the last-applied-configuration annotation of `object` is missing or malformed.
Value parse_last_applied(const Value& object) {
  const Value* text = k8s::get_annotations(object).find(kLastAppliedAnnotation);
  return text != nullptr ? parse_json(text->text(), "").value_or(Value()) : Value();
}

}  // namespace

std::string get_last_applied_version(const Value& object) {
  return k8s::get_version(parse_last_applied(object));
}

LastAppliedConverter::LastAppliedConverter(schema::Crd staged, schema::Crd final_crd,
                                           std::optional<conversion::Converter> converter)
    : staged_(std::move(staged)),
      final_crd_(std::move(final_crd)),
      target_version_(final_crd_.get_working_version()) {
  if (converter) converter_ = converter->make_lossy_copy();
}

bool LastAppliedConverter::has_rules_for_version(const std::string& version) const {
  return converter_ && std::ranges::contains(converter_->get_versions(), version) &&
         std::ranges::contains(converter_->get_versions(), target_version_);
}

bool LastAppliedConverter::should_convert_annotation(const std::string& version) const {
  if (version.empty() || target_version_.empty() || final_crd_.is_served(version)) return false;
  if (!converter_ || !has_rules_for_version(version))
    return staged_.has_version(version) && !staged_.has_conversion_webhook();
  // While a version is served, a manifest of that version can still be applied.
  return !staged_.is_served(version) ||
         converter_->changes_only_api_version(version, target_version_);
}

Result<bool> LastAppliedConverter::convert_annotation(Value& object) const {
  Value manifest = parse_last_applied(object);
  const std::string version = k8s::get_version(manifest);
  if (!should_convert_annotation(version)) return false;
  if (converter_ && has_rules_for_version(version)) {
    // The conversion may add an annotation, which the next apply would then remove from the object.
    const Value metadata = manifest["metadata"];
    TRY(converter_->convert(manifest, target_version_));
    manifest.ensure("metadata") = metadata;
  }
  manifest.ensure("apiVersion") = final_crd_.get_api_version(target_version_);
  object.ensure("metadata").ensure("annotations").ensure(kLastAppliedAnnotation) =
      to_json(manifest) + "\n";
  return true;
}

}  // namespace crdsmith::rollout
