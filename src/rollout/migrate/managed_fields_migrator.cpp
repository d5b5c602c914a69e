#include "rollout/migrate/managed_fields_migrator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "client/request.hpp"
#include "fieldpath/moved_fields.hpp"
#include "k8s/object_meta.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/cluster/stored_versions.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/preflight/schema_loss.hpp"
#include "rollout/upgrade/pause.hpp"
#include "schema/coerce.hpp"
#include "schema/structural_check.hpp"

namespace crdsmith::rollout {

ManagedFieldsMigrator::ManagedFieldsMigrator(const Plan& plan, schema::Crd current,
                                             schema::Crd target, const ObjectSelection& selection)
    : current_(std::move(current)),
      target_(std::move(target)),
      is_prediction_(current_.get_spec() != target_.get_spec()),
      selection_(selection),
      version_(target_.get_working_version()),
      versions_to_remove_(plan.versions_to_remove),
      converter_(target_.has_conversion_webhook() ? plan.converter : std::nullopt),
      list_type_changes_(plan.list_type_changes, plan.final_crd),
      last_applied_(target_, plan.final_crd, plan.converter) {
  for (const std::string& version : target_.get_version_names()) {
    // The managedFields entries at `kPauseVersion` were written before it had a backported schema.
    schemas_.emplace(version, version == kPauseVersion ? schema::Schema::get_untyped_schema()
                                                       : target_.build_schema(version));
  }
}

std::vector<std::string> ManagedFieldsMigrator::get_required_versions() const {
  if (current_.has_conversion_webhook()) return current_.get_served_versions();
  return is_prediction_ ? get_possibly_stored_versions(current_) : std::vector<std::string>();
}

bool ManagedFieldsMigrator::is_migrated(const Value& object, std::uint64_t stored_after) const {
  const std::uint64_t revision = get_revision(object);
  return selection_.content == ObjectSelection::Content::None || revision > stored_after ||
         (revision != 0 && revision <= selection_.min_revision);
}

// Returns the object as `target_` will return it through its working version.
Result<std::optional<Value>> ManagedFieldsMigrator::predict_object(const Snapshot& snapshot) const {
  if (!is_prediction_) return snapshot.object;
  const Value* converted = snapshot.find_version(version_);
  const bool has_webhook = target_.has_conversion_webhook();
  Value object =
      has_webhook && current_.has_conversion_webhook() && converted != nullptr
          ? *converted
          : *snapshot.find_stored_representations(get_possibly_stored_versions(current_)).front();
  const bool changes_version = object["apiVersion"].text() != target_.get_api_version(version_);
  if (has_webhook && changes_version) {
    if (!converter_) return std::nullopt;
    TRY(converter_->convert(object, version_));
  }
  object.ensure("apiVersion") = target_.get_api_version(version_);
  schema::prune_unknown_fields(object, schemas_.at(version_));
  // A read applies the defaults of the stored version only.
  const bool is_stored_form =
      !changes_version &&
      (!has_webhook || current_.get_stored_versions() == std::vector<std::string>{version_});
  if (is_stored_form) schema::apply_defaults(object, schemas_.at(version_));
  return object;
}

Result<std::optional<Rewrite>> ManagedFieldsMigrator::transform_object(
    const Snapshot& snapshot, ObjectFindings& findings) const {
  std::optional<Value> object = TRY(predict_object(snapshot));
  if (!object) return std::nullopt;
  Rewrite rewrite{.object = *std::move(object),
                  .moves_entries = needs_field_manager_restore(snapshot.object)};
  const schema::Schema& schema = schemas_.at(version_);
  add_schema_losses(findings, rewrite.object, version_, schema);
  const std::string api_version = target_.get_api_version(version_);
  for (fieldpath::ManagedFieldsEntry& entry :
       restore_field_managers(TRY(fieldpath::parse_managed_fields(snapshot.object)))) {
    if (!list_type_changes_.is_empty()) {
      const Value* own_form = snapshot.find_version(entry.get_version());
      rewrite.is_required |=
          list_type_changes_.update_entry(entry, own_form != nullptr ? *own_form : rewrite.object);
    }
    if (entry.api_version != api_version &&
        migrate_managed_fields_entry(entry, snapshot, rewrite.object, findings)) {
      entry.api_version = api_version;
      rewrite.moves_entries = true;
    }
    fieldpath::merge_entry(rewrite.entries, std::move(entry));
  }
  rewrite.saves_field_sets = schema::has_unapplied_defaults(rewrite.object, schema);
  if (selection_.entries == ObjectSelection::Entries::Stale &&
      TRY(last_applied_.convert_annotation(rewrite.object))) {
    rewrite.is_required = rewrite.saves_field_sets = true;
  }
  return rewrite;
}

bool ManagedFieldsMigrator::migrate_managed_fields_entry(fieldpath::ManagedFieldsEntry& entry,
                                                         const Snapshot& snapshot,
                                                         const Value& object,
                                                         ObjectFindings& findings) const {
  const std::string version = entry.get_version();
  const std::string name = k8s::format_object_name(object);
  const bool is_removed =
      !target_.has_version(version) || std::ranges::contains(versions_to_remove_, version);
  if (auto translation = translate_entry(entry, snapshot, object)) {
    if (translation->preserved_paths.empty() || !target_.is_served(version)) {
      entry.fields = std::move(translation->fields);
      return true;
    }
    // The migrated managedFields entry would own the annotation, which every write through its
    // version may change. An upgrade migrates the entry once that version is no longer served.
    if (!is_removed) {
      findings.add(
          {Finding::Kind::KeptEntry, name, translation->preserved_paths.front(),
           fmt::format("{} owns it in {}, and {} cannot represent it, so the entry stays as it is "
                       "while {} is served",
                       entry.manager, version, version_, version)});
    }
    return false;
  }
  if (target_.has_conversion_webhook()) {
    const auto moved =
        fieldpath::find_moved_fields(entry.fields, snapshot.find_version(version), object);
    for (const Path& path : moved) {
      findings.add(
          {is_removed ? Finding::Kind::LostOwner : Finding::Kind::KeptEntry, name, path,
           fmt::format("{} owns it in {}, and {} holds it elsewhere, so {}", entry.manager, version,
                       version_, is_removed ? "it loses its owner" : "the entry stays as it is")},
          version);
    }
    if (!moved.empty() && !is_removed) return false;
  }
  if (const auto schema = schemas_.find(version); schema != schemas_.end()) {
    entry.fields.reconcile_with_schema(object, schema->second, schemas_.at(version_));
  }
  return true;
}

// The webhook need not be crdsmith's, so the conversion steps are used only if they produce the
// same values as the webhook.
std::optional<conversion::TranslatedFieldSet> ManagedFieldsMigrator::translate_entry(
    const fieldpath::ManagedFieldsEntry& entry, const Snapshot& snapshot,
    const Value& object) const {
  const std::string version = entry.get_version();
  if (!converter_ || !target_.has_version(version)) return std::nullopt;
  const Value* own_form = snapshot.find_version(version);
  Value expected = own_form != nullptr ? *own_form : object;
  auto translation = converter_->translate_field_set(entry.fields, expected, version, version_);
  if (!translation || !converter_->convert(expected, version_)) return std::nullopt;
  bool is_consistent = true;
  translation->fields.for_each_member(
      expected, object, [&](const Path& path, const Value* by_rules, const Value* actual) {
        if (by_rules == nullptr || path.empty() ||
            path.get_steps().front() == Path::Step("metadata"))
          return;
        is_consistent = is_consistent && actual != nullptr &&
                        (by_rules->is_map() || by_rules->is_list() || *by_rules == *actual);
      });
  if (!is_consistent) return std::nullopt;
  return *std::move(translation);
}

}  // namespace crdsmith::rollout
