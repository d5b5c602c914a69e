#include "rollout/migrate/client_side_converter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/group_version.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/preflight/preserved_value_check.hpp"
#include "rollout/preflight/schema_loss.hpp"
#include "rollout/preflight/validity_check.hpp"
#include "rollout/upgrade/pause.hpp"
#include "schema/coerce.hpp"

namespace crdsmith::rollout {

using Conversion = ObjectSelection::Conversion;

ClientSideConverter::ClientSideConverter(const Plan& plan, const conversion::Converter& converter,
                                         const schema::Crd& current, Conversion conversion,
                                         k8s::KubernetesVersion kubernetes_version)
    : final_crd_(plan.final_crd),
      conversion_(conversion),
      is_paused_(is_paused(current)),
      unmarked_shape_(get_conversion_target(current)),
      stored_versions_(is_paused_ ? std::vector<std::string>()
                                  : get_possibly_stored_versions(plan.live.value_or(current))),
      version_(final_crd_.get_storage_version()),
      converter_(converter),
      dropping_converter_(converter.make_lossy_copy()),
      validator_(final_crd_, version_, kubernetes_version),
      list_type_changes_(plan.list_type_changes, final_crd_),
      last_applied_(plan.staged_crd, final_crd_, converter) {}

bool ClientSideConverter::is_migrated(const Value& object, std::uint64_t stored_after) const {
  if (!is_paused_) return false;
  if (conversion_ == Conversion::RemoveShapeField) return get_revision(object) > stored_after;
  return get_shape_version(object, unmarked_shape_) == version_;
}

Result<std::optional<Rewrite>> ClientSideConverter::transform_object(
    const Snapshot& snapshot, ObjectFindings& findings) const {
  if (is_paused_) {
    Value original = snapshot.object;
    original.ensure("apiVersion") =
        final_crd_.get_api_version(get_shape_version(original, unmarked_shape_));
    original.erase(kShapeField);
    Rewrite rewrite = TRY(convert_object(original, findings));
    rewrite.is_required |= findings.has_data_loss();
    if (findings.has_data_loss() ||
        (conversion_ == Conversion::ToNewShape && !is_migrated(snapshot.object, 0))) {
      rewrite.original = std::move(original);
    }
    return rewrite;
  }
  // Only a paused CRD identifies the version in which an object is stored, so any convertible form
  // is accepted.
  const std::vector<const Value*> forms = snapshot.find_stored_representations(stored_versions_);
  for (const Value* form : std::span(forms).first(forms.size() - 1)) {
    ObjectFindings attempt;
    const auto rewrite = convert_object(*form, attempt);
    if (rewrite && !attempt.has_data_loss() && is_valid(*rewrite)) {
      return TRY(convert_object(*form, findings));
    }
  }
  return TRY(convert_object(*forms.back(), findings));
}

bool ClientSideConverter::is_valid(const Rewrite& rewrite) const {
  return validate_as_new_object(validator_, rewrite.object, final_crd_.get_api_version(version_))
      .empty();
}

Result<Rewrite> ClientSideConverter::convert_object(Value object, ObjectFindings& findings) const {
  const bool changes_shape = object["apiVersion"].text() != final_crd_.get_api_version(version_);
  Rewrite rewrite{.object = std::move(object)};
  TRY(translate_entries(rewrite));
  if (changes_shape)
    TRY(convert_object_permanently(converter_, rewrite.object, version_, findings));
  add_schema_losses(findings, rewrite.object, version_, validator_.get_schema());
  if (changes_shape) {
    // The paused CRD neither prunes nor defaults.
    schema::prune_unknown_fields(rewrite.object, validator_.get_schema());
    schema::apply_defaults(rewrite.object, validator_.get_schema());
  }
  const bool changes_annotation = TRY(last_applied_.convert_annotation(rewrite.object));
  rewrite.is_required |= changes_annotation;
  rewrite.saves_field_sets = changes_shape || changes_annotation;
  if (conversion_ == Conversion::ToOldShape) rewrite.object.ensure(kShapeField) = version_;
  rewrite.object.ensure("apiVersion") =
      final_crd_.get_api_version(is_paused_ ? kPauseVersion : kTrialVersion);
  return rewrite;
}

Result<> ClientSideConverter::translate_entries(Rewrite& rewrite) const {
  const Value& object = rewrite.object;
  const std::string shape = k8s::get_version(object);
  if (!std::ranges::contains(converter_.get_versions(), shape)) {
    return make_bad_input_error(
        fmt::format("its {} is {}, which is not a version", kShapeField, shape));
  }
  // The server parses both the old and the new object with the schema of each managedFields entry's
  // version. The converted object does not conform to the old version's schema, so the entries are
  // migrated to that version in a later pass.
  const std::string api_version =
      final_crd_.get_api_version(conversion_ == Conversion::ToOldShape ? kPauseVersion : version_);
  rewrite.moves_entries = needs_field_manager_restore(object);
  for (fieldpath::ManagedFieldsEntry& entry :
       restore_field_managers(TRY(fieldpath::parse_managed_fields(object)))) {
    std::string version = entry.get_version();
    if (version == shape) rewrite.is_required |= list_type_changes_.update_entry(entry, object);
    if (version == kPauseVersion) {
      entry.fields.reconcile_with_schema(object, schema::Schema::get_untyped_schema(),
                                         converter_.get_schema(shape));
    }
    if (!std::ranges::contains(converter_.get_versions(), version)) version = shape;
    if (version != version_ && shape != version_) {
      entry.fields =
          TRY(dropping_converter_.translate_field_set(entry.fields, object, version, version_))
              .fields;
    } else if (version != version_) {
      entry.fields.reconcile_with_schema(object, converter_.get_schema(version),
                                         validator_.get_schema());
    }
    rewrite.moves_entries |= entry.api_version != api_version;
    entry.api_version = api_version;
    fieldpath::merge_entry(rewrite.entries, std::move(entry));
  }
  return {};
}

}  // namespace crdsmith::rollout
