#include "operations/normalize.hpp"

#include <fmt/format.h>

#include <map>

#include "base/option_name.hpp"
#include "encoding/helm/template_mask.hpp"
#include "encoding/helm/template_renderer.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"
#include "schema/walk.hpp"

namespace crdsmith::operations {
namespace {

bool has_registered_kind(const registry::CrdRegistry& crds, const Value& object) {
  return crds.has_kind(k8s::get_group_version_kind(object));
}

Result<const rules::Normalizer*> get_object_normalizer(const registry::CrdRegistry& crds,
                                                       const Value& object) {
  return crds.get_normalizer(k8s::get_group_version_kind(object));
}

std::optional<conversion::TypeChange> find_normalization(const registry::CrdRegistry& crds,
                                                         const rules::NormalizeOptions& options,
                                                         const Value& object) {
  const rules::Normalizer* normalizer = get_object_normalizer(crds, object).value_or(nullptr);
  const auto* version =
      normalizer != nullptr ? normalizer->find_version(object).value_or(nullptr) : nullptr;
  if (version == nullptr) return std::nullopt;
  conversion::TypeChange change{&version->schema, k8s::get_version(object)};
  for (const rules::Rule* rule : version->rules) {
    const rules::RuleEffects effects = rule->get_effects();
    const Path& subject = effects.subject->path;
    if (effects.removes_subject) {
      change.moves.emplace_back(subject,
                                effects.successor != nullptr ? effects.successor->path : Path());
    } else if (!effects.sets_default && !effects.pins_subject && effects.exclusive_fields.empty()) {
      change.moves.emplace_back(subject, subject);
    }
  }
  if (change.moves.empty()) return std::nullopt;
  change.transform_object = [normalizer, version, &options, kind = object["kind"]](Value& partial) {
    partial.ensure("apiVersion") = version->api_version;
    partial.ensure("kind") = kind;
    return normalizer->normalize(partial, options);
  };
  return change;
}

bool is_computed_value(const Value& value) {
  return is_templated(value) || contains_placeholder(value.text());
}

// A map or list that a template action renders is parsed as a string. Wraps each such string in a
// single-member map, or in a list of one such map, so that the field rules detect no deprecated
// field in the value.
void wrap_computed_values(Value& object, const schema::Schema& root) {
  schema::walk_value(object, &root, {}, [](const auto&, Value& value, const schema::Schema* node) {
    if (node == nullptr || !is_computed_value(value)) return true;
    const bool is_list = node->type == schema::Schema::Type::List;
    if ((is_list ? node->get_item_schema() : *node).type != schema::Schema::Type::Map) return false;
    const Position position = value.position();
    Value wrapper = Value::map({{std::string(kTemplated), value}});
    wrapper.set_position(is_list ? Position() : position);
    value = is_list ? Value::list({std::move(wrapper)}) : std::move(wrapper);
    value.set_position(position);
    return false;
  });
}

void unwrap_computed_values(Value& object) {
  schema::walk_value(object, &schema::Schema::get_untyped_schema(), {},
                     [](const auto&, Value& value, const schema::Schema*) {
                       const bool is_list =
                           value.items().size() == 1 && value.items()[0].position().line == 0;
                       const Value& wrapper = is_list ? value.items()[0] : value;
                       if (wrapper.members().size() == 1 && wrapper.members()[0].key == kTemplated)
                         value = wrapper[kTemplated];
                       return true;
                     });
}

std::string make_original_object_key(const Value& object) {
  return fmt::format("{} {} {}", k8s::get_group(object), object["kind"].text(),
                     k8s::format_object_name(object));
}

// Returns the objects keyed by `make_original_object_key` and serialized as JSON, which uses less
// memory than a `Value`.
Result<std::map<std::string, std::string>> read_original_objects(
    const registry::CrdRegistry& crds, const std::vector<std::string>& inputs) {
  std::map<std::string, std::string> originals;
  TRY(for_each_document(inputs, [&](const Document& document) -> Result<> {
    if (!has_registered_kind(crds, document.root) ||
        originals.emplace(make_original_object_key(document.root), to_json(document.root)).second)
      return {};
    return make_bad_input_error(fmt::format("{} is in {} twice",
                                            describe_object(document.file, document.root),
                                            format_option("original")));
  }));
  return originals;
}

}  // namespace

Result<StreamSummary> normalize_objects(const NormalizeRequest& request,
                                        const ObjectStream& stream) {
  const registry::CrdRegistry crds = TRY(registry::load_checked_registry(request.definitions));
  const auto normalize_object = [&](const std::string&, Value& object) -> Result<> {
    return TRY(get_object_normalizer(crds, object))->normalize(object, request.options);
  };
  return transform_objects(
      stream, {std::bind_front(has_registered_kind, std::cref(crds)), normalize_object});
}

Result<NormalizedManifests> normalize_manifests(const NormalizeRequest& request,
                                                const std::vector<std::string>& inputs,
                                                Observer& observer) {
  const registry::CrdRegistry crds = TRY(registry::load_checked_registry(request.definitions));
  rules::NormalizeOptions options = request.options;
  options.is_manifest = true;
  NormalizedManifests result;
  const auto normalize_manifest = [&](const std::string& file, Value& object,
                                      ManifestForm form) -> Result<> {
    const bool is_from_template = form == ManifestForm::Template || form == ManifestForm::Rendered;
    // A templated apiVersion selects no field rules; the deprecated fields of `object` remain
    // valid.
    if (is_from_template && is_computed_value(object["apiVersion"])) return {};
    const rules::Normalizer* normalizer = TRY(get_object_normalizer(crds, object));
    if (is_from_template)
      wrap_computed_values(object, TRY(normalizer->find_version(object))->schema);
    std::vector<rules::Change> changes;
    TRY(normalizer->normalize(object, options, &changes));
    if (is_from_template) unwrap_computed_values(object);
    if (form == ManifestForm::Rendered) return {};
    for (const rules::Change& change : changes) {
      if (change.advice.empty() || !change.before) continue;
      result.deprecated_uses.emplace_back(
          format_location(file, change.before->position()),
          object["kind"].text() + " " + k8s::format_object_name(object),
          change.scope.append_keys(change.keys).to_string(), change.advice);
    }
    return {};
  };
  result.edits = TRY(edit_manifests(
      inputs,
      {.has_known_kind = std::bind_front(has_registered_kind, std::cref(crds)),
       .transform_object = normalize_manifest,
       .find_type_change = std::bind_front(find_normalization, std::cref(crds), std::cref(options)),
       .requires_edit = [](const Value&) { return false; }},
      observer));
  return result;
}

Result<StreamSummary> restore_objects(const NormalizeRequest& request,
                                      const std::vector<std::string>& original_inputs,
                                      const ObjectStream& stream) {
  const registry::CrdRegistry crds = TRY(registry::load_checked_registry(request.definitions));
  const auto originals = TRY(read_original_objects(crds, original_inputs));
  const auto restore_object = [&](const std::string& file, Value& object) -> Result<> {
    const auto original = originals.find(make_original_object_key(object));
    if (original == originals.end())
      return make_bad_input_error(format_option("original") +
                                  " has no object of this kind and name");
    const rules::Normalizer* normalizer = TRY(get_object_normalizer(crds, object));
    const Value original_object = TRY(parse_json(original->second, ""));
    for (const std::string& item :
         TRY(normalizer->restore(object, original_object, request.options))) {
      stream.observer.on_note(
          describe_object(file, object),
          fmt::format("the original's {} is unmatched, so its deprecated fields are not restored",
                      item));
    }
    return {};
  };
  return transform_objects(stream,
                           {std::bind_front(has_registered_kind, std::cref(crds)), restore_object});
}

}  // namespace crdsmith::operations
