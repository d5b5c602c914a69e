#include "rules/resolve/resolver.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "k8s/object_meta.hpp"
#include "rules/resolve/cel_conflicts.hpp"
#include "rules/resolve/terraform/conflicts.hpp"

namespace crdsmith::rules {
namespace {

Value& ensure_path(Value& root, const std::vector<std::string>& keys) {
  Value* value = &root;
  for (const std::string& key : keys) value = &value->ensure(key);
  return *value;
}

}  // namespace

bool Resolution::is_sensitive(const fieldpath::Decision& decision) const {
  return std::ranges::any_of(
      sensitive, [&](const Path& path) { return decision.path.overlaps_pattern(path); });
}

Result<Resolver> Resolver::load(RuleFiles files, std::vector<schema::Manifest> crds,
                                FieldSetConverterFactory converter_factory, const Value& example,
                                std::optional<terraform::AttributeSchema> attribute_schema) {
  Resolver resolver;
  resolver.normalizer_ =
      TRY(Normalizer::load(std::move(files), std::move(crds), converter_factory));
  const Normalizer::Version& version = *TRY(resolver.normalizer_.find_version(example));
  for (const Rule* rule : version.rules) {
    if (rule->get_effects().pins_subject)
      resolver.pinned_.push_back(rule->get_effects().subject->path);
  }
  auto schema = std::make_shared<schema::Schema>(schema::Schema::compile_root(*version.openapi));
  if (attribute_schema) {
    resolver.mapping_ = TRY(terraform::build_mapping(
        version.file != nullptr ? version.file->get_terraform_rules() : terraform::MappingRules(),
        *attribute_schema, *schema));
    terraform::declare_conflicts(*attribute_schema, resolver.mapping_, *schema);
  }
  resolver.attribute_schema_ = std::move(attribute_schema);
  resolver.entry_translator_ = version.entry_translator;
  resolver.validator_ = SpecValidator(schema);
  resolver.schema_ = std::move(schema);
  return resolver;
}

Result<std::optional<fieldpath::FieldSet>> Resolver::get_owned_fields(
    const Value& object, const ResolveOptions& options) const {
  const auto translate =
      [&](const fieldpath::ManagedFieldsEntry& entry) -> Result<fieldpath::FieldSet> {
    fieldpath::FieldSet body = entry.fields;
    body.set_field("metadata", {});
    body.set_field("status", {});
    // A managedFields entry with only metadata and status cannot affect the spec, in any version.
    if (body.empty()) return body;
    return entry_translator_->translate_fields(entry, object);
  };
  return fieldpath::get_user_owned_fields(object, options.controller, translate);
}

Result<Value> Resolver::read_terraform_state(const Value& resource, Resolution& result) const {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): the caller checks `attribute_schema_`.
  const terraform::AttributeSchema& attribute_schema = attribute_schema_.value();
  TRY(terraform::check_resource_has_mapped_attribute(resource, attribute_schema, mapping_,
                                                     *schema_));
  // The state does not cover the fields outside specPath, so they keep the object's values.
  Value live = Value::map({{"spec", result.object["spec"]}});
  Value& target = ensure_path(live, mapping_.spec_keys);
  auto converted =
      terraform::convert_resource(resource, attribute_schema, mapping_, *schema_, target);
  target = std::move(converted.spec);
  result.sensitive = std::move(converted.sensitive);
  for (const auto& [key, value] : converted.status.members())
    ensure_path(result.object, mapping_.status_keys).ensure(key) = value;
  return std::move(live.ensure("spec"));
}

Result<Value> Resolver::read_live_object(Value live, const Value& object,
                                         const ResolveOptions& options) const {
  for (const char* key : {"apiVersion", "kind"}) {
    if (!live[key].is_null() && live[key] != object[key]) {
      return make_bad_input_error(fmt::format("the live state's {} is {}, not {}", key,
                                              live[key].text(), object[key].text()));
    }
    live.ensure(key) = object[key];
  }
  TRY(normalizer_.normalize(live, {.controller = options.controller, .is_manifest = true}));
  return live["spec"].is_null() ? Value::map() : std::move(*live.find("spec"));
}

Result<Resolution> Resolver::resolve(Value object, Value live,
                                     const ResolveOptions& options) const {
  TRY(normalizer_.normalize(object, {.controller = options.controller}));
  const auto owned = TRY(get_owned_fields(object, options));
  const bool is_stored = owned || !k8s::get_uid(object).empty();
  Resolution result{.object = std::move(object)};
  Value live_spec;
  if (!live.is_null()) {
    live_spec = TRY(attribute_schema_ ? read_terraform_state(live, result)
                                      : read_live_object(std::move(live), result.object, options));
  }
  const Value spec = std::move(result.object.ensure("spec"));
  const auto overlay_spec = [&](std::vector<fieldpath::Decision>* log) -> Result<> {
    result.object.ensure("spec") = TRY(fieldpath::overlay_owned_fields(
        spec, owned, live_spec, *schema_, {options.lists_from_spec, pinned_}, log));
    return {};
  };
  const auto find_errors = [&] {
    return validator_.find_errors(result.object, is_stored ? &spec : nullptr,
                                  options.kubernetes_versions);
  };
  TRY(overlay_spec(options.records_decisions ? &result.decisions : nullptr));
  if (!find_errors().empty()) {
    if (!options.records_decisions) TRY(overlay_spec(&result.decisions));
    remove_cel_conflicts(result.object, *schema_, result.decisions);
    if (const validation::FieldErrorList errors = find_errors(); !errors.empty())
      return std::unexpected(make_invalid_spec_error(errors, result.sensitive));
  }
  // Fields outside specPath, such as spec.initProvider, may repeat a sensitive value.
  const Path mapped = Path().append_keys(mapping_.spec_keys);
  std::erase_if(result.decisions, [&](const fieldpath::Decision& decision) {
    return !options.records_decisions || !decision.path.overlaps_pattern(mapped);
  });
  return result;
}

}  // namespace crdsmith::rules
