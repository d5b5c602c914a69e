#include "rollout/preflight/preserved_value_check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/byte_encoding.hpp"
#include "conversion/preserved/lost_values.hpp"
#include "encoding/json/json.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "schema/walk.hpp"

namespace crdsmith::rollout {
namespace {

const Value& get_annotation(const Value& object) {
  return k8s::get_annotations(object)[conversion::kPreservedDataAnnotation];
}

// Adds to `paths` the fields for which `record`, from the crdsmith/kept annotation, has a value.
void add_recorded_paths(const Value& record, Path& path, std::set<Path>& paths) {
  if (record.find("was") != nullptr) paths.insert(path);
  for (const auto& [name, child] : record["f"].members()) {
    const auto scope = path.enter_step(name);
    add_recorded_paths(child, path, paths);
  }
  for (const Member& equal_items : record["i"].members()) {
    const auto scope = path.enter_step(Path::Wildcard());
    for (const Value& child : equal_items.value.items()) add_recorded_paths(child, path, paths);
  }
}

// Replaces each string and number at and below `path` by 1, which every type can represent.
Value replace_scalars(Value object, const Path& path) {
  const auto replace_scalar = [&](const schema::FieldPath& field_path, Value& value,
                                  const schema::Schema*) {
    if ((value.is_string() || value.is_number()) && field_path.to_path().starts_with(path)) {
      value = value.is_string() ? Value("1") : Value(1);
    }
    return true;
  };
  schema::walk_value(object, &schema::Schema::get_untyped_schema(), {}, replace_scalar);
  return object;
}

}  // namespace

// A conversion step that removes a field preserves its value in the annotation intentionally. A
// value that a step cannot convert is preserved there only as a fallback.
Result<> convert_object_permanently(const conversion::Converter& converter, Value& object,
                                    const std::string& version, ObjectFindings& findings) {
  const Value original = object;
  const std::string name = k8s::format_object_name(object);
  const std::string source_version = k8s::get_version(object);
  const conversion::Converter dropping = converter.make_lossy_copy();
  std::vector<conversion::DroppedField> dropped;
  std::vector<std::string> failures;
  if (!converter.convert(object, version, &failures)) {
    dropped = TRY(converter.find_oversized_fields(original, version));
    TRY(dropping.convert(object = original, version, &failures));
  }
  if (!failures.empty()) return make_refused_error(join_strings(failures, "; "));
  for (const conversion::DroppedField& field : dropped) {
    findings.add({Finding::Kind::LostField, name, field.path,
                  fmt::format("{} cannot represent it, and it is too large for the annotation {}",
                              version, conversion::kPreservedDataAnnotation)},
                 source_version);
  }
  if (get_annotation(object).is_null()) return {};

  for (const Path& path : TRY(conversion::find_lost_values(dropping, original, version))) {
    if (std::ranges::any_of(dropped,
                            [&](auto& field) { return path.overlaps_pattern(field.path); }))
      continue;
    if (std::ranges::contains(
            TRY(conversion::find_lost_values(dropping, replace_scalars(original, path), version)),
            path)) {
      findings.add({Finding::Kind::KeptField, name, path,
                    fmt::format("{} cannot represent it, so it stays only in the annotation {}",
                                version, conversion::kPreservedDataAnnotation)});
    } else {
      findings.add(
          {Finding::Kind::LostField, name, path,
           fmt::format("{} has this field, but the rules cannot convert its value", version)},
          source_version);
    }
  }
  return {};
}

bool PreservedValueSet::insert(const Value& object) {
  std::string digest = compute_sha256(k8s::get_uid(object) + get_annotation(object).text());
  const std::scoped_lock lock(mutex_);
  return digests_.insert(std::move(digest)).second;
}

PreservedValueLossCheck::PreservedValueLossCheck(schema::Crd live,
                                                 std::vector<std::string> versions_to_remove,
                                                 std::string storage_version,
                                                 std::optional<conversion::Converter> converter,
                                                 PreservedValueSet* checked)
    : live_(std::move(live)),
      versions_to_remove_(std::move(versions_to_remove)),
      storage_version_(std::move(storage_version)),
      converter_(std::move(converter)),
      checked_(checked) {}

std::vector<std::string> PreservedValueLossCheck::get_required_versions() const {
  std::vector<std::string> versions = versions_to_remove_;
  versions.push_back(storage_version_);
  return versions;
}

Result<ErrorResponse> PreservedValueLossCheck::check_object(ObjectReview& review) {
  if (const Result<> result = find_losses(review.snapshot, review.findings); !result) {
    review.findings.add({Finding::Kind::Failure, review.name, {}, result.error().message});
  }
  return std::nullopt;
}

Result<> PreservedValueLossCheck::find_losses(const Snapshot& snapshot,
                                              ObjectFindings& findings) const {
  // Until the webhook converts to the storage version, the conversion steps predict its result.
  const Value* stored =
      live_.has_conversion_webhook() ? snapshot.find_version(storage_version_) : nullptr;
  Value predicted;
  if (stored == nullptr) {
    stored = &(predicted = snapshot.object);
    if (converter_) TRY(converter_->convert(predicted, storage_version_));
  }
  if (get_annotation(*stored).is_null() || (checked_ != nullptr && !checked_->insert(*stored)))
    return {};

  const Value records = parse_json(get_annotation(*stored).text(), "").value_or(Value())["for"];
  // Conversion steps may chain through a version that is absent from the CRD. The record is then
  // stored under that version's name.
  const bool has_chained_record = std::ranges::any_of(
      records.members(), [&](const Member& record) { return !live_.has_version(record.key); });
  for (const std::string& version : versions_to_remove_) {
    if (records.find(version) == nullptr && !has_chained_record) continue;
    if (converter_) {
      Value object = *stored;
      TRY(converter_->convert(object, version));
      TRY(convert_object_permanently(*converter_, object, storage_version_, findings));
      continue;
    }
    std::set<Path> paths;
    Path root;
    add_recorded_paths(records[version], root, paths);
    for (const Path& path : paths) {
      findings.add({Finding::Kind::LostField, k8s::format_object_name(*stored), path,
                    fmt::format("only {} shows this value, which is in the annotation {}", version,
                                conversion::kPreservedDataAnnotation)},
                   version);
    }
  }
  return {};
}

}  // namespace crdsmith::rollout
