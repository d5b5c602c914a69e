#include "rules/normalize/normalizer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "fieldpath/managed_fields.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "rules/fields/schema_edit.hpp"
#include "rules/normalize/change_reverter.hpp"

namespace crdsmith::rules {
namespace {

// Returns the optional objects that contain only legacy fields, innermost first.
Result<std::vector<FieldRef>> find_legacy_parents(Value schema,
                                                  std::span<const Rule* const> rules) {
  std::vector<FieldRef> legacy;
  for (const Rule* rule : rules) {
    if (rule->get_effects().removes_subject) legacy.push_back(*rule->get_effects().subject);
  }
  const std::size_t rule_field_count = legacy.size();
  std::set<Path> paths(std::from_range, legacy | std::views::transform(&FieldRef::path));
  for (std::size_t next = 0; next < legacy.size(); ++next) {
    FieldRef parent = legacy[next];
    parent.keys.pop_back();
    parent.path = parent.scope.append_keys(parent.keys);
    if (parent.keys.empty() || parent.path.get_steps().size() == 1 || paths.contains(parent.path) ||
        is_required(*TRY(find_ancestor_schema(schema, parent)), parent.keys.back()))
      continue;
    const auto fields = (*TRY(find_field_schema(schema, parent)))["properties"].members();
    if (std::ranges::all_of(fields, [&](const Member& field) {
          return paths.contains(parent.path.append_keys(std::vector<std::string>{field.key}));
        })) {
      paths.insert(parent.path);
      legacy.push_back(std::move(parent));
    }
  }
  return std::vector<FieldRef>(std::from_range, std::span(legacy).subspan(rule_field_count));
}

Result<> remove_empty_field(const FieldRef& field, ObjectEdit& edit) {
  static const std::vector<std::string> kNoKeys;
  return edit.for_each_in_scope(field, kNoKeys, [&]() -> Result<> {
    const Value* value = TRY(edit.find(field.keys));
    if (value == nullptr || !value->members().empty()) return {};
    edit.remove_field(field.keys, {});
    edit.move_ownership(field.keys, {});
    return {};
  });
}

// Reverts each managedFields entry that is unchanged since normalization. The other entries were
// updated by the API server, and are preserved.
void restore_managed_fields_entries(const Value& original, const Value& normalized,
                                    Value& reconciled) {
  if (k8s::get_managed_fields(reconciled).empty()) return;
  const auto changed = k8s::get_managed_fields(normalized);
  for (Value& entry : reconciled.find("metadata")->find("managedFields")->items()) {
    const auto match = std::ranges::find(changed, entry);
    if (match != changed.end()) entry = k8s::get_managed_fields(original)[match - changed.begin()];
  }
}

}  // namespace

Result<Normalizer> Normalizer::load(RuleFiles files, std::vector<schema::Manifest> crds,
                                    FieldSetConverterFactory converter_factory) {
  Normalizer normalizer;
  normalizer.files_ = std::move(files);
  normalizer.crds_ = std::move(crds);
  TRY(normalizer.files_.decorate_all_manifests(normalizer.crds_));
  for (const schema::Manifest& manifest : normalizer.crds_) {
    const schema::Crd& crd = manifest.crd;
    const RuleFile* file = normalizer.files_.find(crd.get_name());
    const auto translator = std::make_shared<const EntryTranslator>(converter_factory, file, crd);
    for (const std::string& name : crd.get_version_names()) {
      Version version{crd.get_api_version(name), file, &crd.get_openapi_schema(name)};
      version.entry_translator = translator;
      if (file != nullptr) {
        version.schema = crd.build_schema(name);
        version.rules = TRY(file->get_version_rules(name));
        version.legacy_parents = TRY(find_legacy_parents(*version.openapi, version.rules));
      }
      normalizer.by_kind_.emplace(crd.get_kind(), std::move(version));
    }
  }
  return normalizer;
}

bool Normalizer::has_crd_for_object(const Value& object) const {
  const auto [first, last] = by_kind_.equal_range(object["kind"].text());
  return std::any_of(first, last, [&](const auto& entry) {
    return k8s::parse_api_version(entry.second.api_version).group == k8s::get_group(object);
  });
}

Result<const Normalizer::Version*> Normalizer::find_version(const Value& object) const {
  const std::string& api_version = object["apiVersion"].text();
  for (auto [entry, last] = by_kind_.equal_range(object["kind"].text()); entry != last; ++entry) {
    if (entry->second.api_version == api_version) return &entry->second;
  }
  return make_bad_input_error(
      fmt::format("no CRD has {} in {}", object["kind"].text(), api_version),
      "correct the apiVersion, or add the CRD");
}

Result<> Normalizer::normalize(Value& object, const NormalizeOptions& options,
                               std::vector<Change>* log) const {
  const Version& version = *TRY(find_version(object));
  // The field rules read and transfer ownership using the paths of this version.
  if (!version.rules.empty() && !options.is_manifest)
    version.entry_translator->translate_entries(object);
  ObjectEdit edit(object, version.schema, options, log);
  for (const Rule* rule : version.rules) TRY(rule->normalize(edit));
  for (const FieldRef& parent : version.legacy_parents) TRY(remove_empty_field(parent, edit));
  edit.write_managed_fields();
  return {};
}

Result<std::vector<std::string>> Normalizer::restore(Value& reconciled, const Value& original,
                                                     const NormalizeOptions& options) const {
  const Version& version = *TRY(find_version(reconciled));
  if (original["apiVersion"] != reconciled["apiVersion"]) {
    return make_bad_input_error(
        fmt::format("the original has the apiVersion {}", original["apiVersion"].text()),
        "read both in one version");
  }
  Value normalized = original;
  std::vector<Change> changes;
  TRY(normalize(normalized, options, &changes));
  restore_managed_fields_entries(original, normalized, reconciled);
  std::vector<std::string> removed_paths = TRY(revert_normalization(
      changes, std::move(normalized), version.schema, reconciled, options.kubernetes_versions));

  ObjectEdit edit(reconciled, version.schema, options, nullptr);
  for (const Rule* rule : std::views::reverse(version.rules)) TRY(rule->finish_restore(edit));
  return removed_paths;
}

}  // namespace crdsmith::rules
