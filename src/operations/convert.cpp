#include "operations/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/option_name.hpp"
#include "conversion/manifests/placeholder_check.hpp"
#include "conversion/manifests/result_validator.hpp"
#include "conversion/preserved/admission_policy.hpp"
#include "conversion/preserved/lost_values.hpp"
#include "encoding/helm/template_renderer.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::operations {
namespace {

const std::string& get_preserved_json(const Value& object) {
  return k8s::get_annotations(object)[conversion::kPreservedDataAnnotation].text();
}

// Returns whether a template renders `object` with a computed apiVersion and a kind that has a
// converter.
bool has_computed_version(const conversion::Converters& converters, const Value& object) {
  const std::string& api_version = object["apiVersion"].text();
  const std::string group(k8s::parse_api_version(api_version).group);
  return contains_placeholder(api_version) &&
         std::ranges::any_of(converters.get_all(), [&](const conversion::Converter& converter) {
           return converter.get_crd(converter.get_versions().front()).get_kind() ==
                      object["kind"].text() &&
                  (group.empty() || contains_placeholder(group) || group == converter.get_group());
         });
}

// Returns whether a template renders `object` with a computed kind, in a group that has a converter
// and in a version other than `version`.
bool has_computed_kind(const conversion::Converters& converters, const Value& object,
                       const std::string& version) {
  const auto group_version = k8s::parse_api_version(object["apiVersion"].text());
  return contains_placeholder(object["kind"].text()) && group_version.version != version &&
         std::ranges::contains(converters.get_all(), group_version.group,
                               &conversion::Converter::get_group);
}

// Returns the paths that `target_version` cannot represent: those of `object`, and those of each
// version for which its annotation preserves values.
Result<std::vector<std::string>> find_lost_paths(const conversion::Converter& converter,
                                                 const Value& object,
                                                 const std::string& target_version) {
  const std::string source_version = k8s::get_version(object);
  const conversion::PreservedData preserved = conversion::read_preserved_data(object);
  std::vector<std::string> lost_paths;
  if (preserved.unreadable_text.is_string())
    lost_paths.push_back(
        fmt::format("the unreadable annotation {}", conversion::kPreservedDataAnnotation));
  for (const std::string& version : converter.get_versions()) {
    if (version != source_version && preserved.records.find(version) == nullptr) continue;
    Value converted = object;
    TRY(converter.convert(converted, version));
    for (const Path& path : TRY(find_lost_values(converter, std::move(converted), target_version)))
      lost_paths.push_back(path.to_string() + (version == source_version ? "" : " of " + version));
  }
  return lost_paths;
}

class ManifestConverter {
 public:
  ManifestConverter(const ConvertRequest& request, const conversion::Converters& converters,
                    std::span<const Document> rule_documents, Observer& observer)
      : request_(request),
        converters_(converters),

        observer_(observer),
        placeholder_check_(rule_documents) {}

  bool has_known_kind(const Value& object) const {
    return converters_.find(object) != nullptr || has_computed_version(converters_, object) ||
           has_computed_kind(converters_, object, request_.version);
  }

  bool has_non_target_version(const Value& object) const {
    return k8s::get_version(object) != request_.version;
  }

  std::optional<conversion::TypeChange> find_type_change(const Value& object) const {
    const conversion::Converter* converter = converters_.find(object);
    if (converter == nullptr || !has_non_target_version(object)) return std::nullopt;
    const std::string version = k8s::get_version(object);
    return conversion::TypeChange{
        &converter->get_schema(version), request_.version,
        converter->list_field_moves(version, request_.version),
        [this, converter, api_version = object["apiVersion"]](Value& partial) {
          partial.ensure("apiVersion") = api_version;
          return converter->convert(partial, request_.version);
        }};
  }

  Result<> convert_and_validate_object(const std::string& file, Value& object, ManifestForm form) {
    if (has_computed_kind(converters_, object, request_.version)) {
      return make_refused_error("the kind of an object depends on the chart's values",
                                "write the kind literally, or exclude the file from the input");
    }
    if (has_computed_version(converters_, object)) {
      return make_refused_error(
          fmt::format("the apiVersion of a {} depends on the chart's values",
                      object["kind"].text()),
          "write the apiVersion literally, or exclude the file from the input");
    }
    const conversion::Converter& converter = *converters_.find(object);
    if (k8s::get_version(object) == request_.version)
      return convert_object_without_annotation(converter, file, object, form);
    if (form == ManifestForm::Rendered)
      TRY(placeholder_check_.check_object(converter, object, request_.version));
    const Value original = object;
    TRY(convert_object_without_annotation(converter, file, object, form));

    // A template is validated in its rendered form.
    if (request_.allow_invalid || form == ManifestForm::Template) return {};
    using enum conversion::ResultValidator::Input;
    return validator_.validate_result(converter, original, object,
                                      form == ManifestForm::Rendered
                                          ? Rendered
                                          : (form == ManifestForm::Patch ? Patch : Manifest));
  }

 private:
  // Applying a manifest with the annotation would overwrite the live object's annotation, which
  // also contains the values of other field managers.
  Result<> convert_object_without_annotation(const conversion::Converter& converter,
                                             const std::string& file, Value& object,
                                             ManifestForm form) {
    const Value original = object;
    TRY(convert_object(converter, object, request_.version));
    if (object["apiVersion"] == original["apiVersion"] || get_preserved_json(object).empty())
      return {};
    const std::vector<std::string> lost_paths =
        TRY(find_lost_paths(converter, original, request_.version));
    if (!lost_paths.empty()) {
      const std::string message =
          fmt::format("{} cannot represent {}", request_.version, join_strings(lost_paths));
      const std::string option = format_option("allow_data_loss");
      if (!request_.allow_data_loss) {
        return make_refused_error(
            message, fmt::format("change the manifest, or pass {} to drop these values", option));
      }
      if (form != ManifestForm::Rendered) {
        observer_.on_note(describe_object(file, object),
                          fmt::format("{}; {} drops these values", message, option));
      }
    }
    Value& metadata = object.ensure("metadata");
    metadata.ensure("annotations").erase(conversion::kPreservedDataAnnotation);
    if (metadata["annotations"].members().empty()) metadata.erase("annotations");
    if (original.find("metadata") == nullptr) object.erase("metadata");
    return {};
  }

  const ConvertRequest& request_;
  const conversion::Converters& converters_;

  Observer& observer_;
  conversion::PlaceholderCheck placeholder_check_;
  conversion::ResultValidator validator_{request_.kubernetes_versions};
};

// Converts `object`, and sends a note if the conversion preserves values or owned fields.
Result<> convert_object_with_notes(const conversion::Converter& converter, const std::string& file,
                                   Value& object, const std::string& version, Observer& observer) {
  const std::string old_json = get_preserved_json(object);
  if (conversion::read_preserved_data(object).unreadable_text.is_string()) {
    observer.on_note(describe_object(file, object),
                     fmt::format("the annotation {} is malformed or in a newer format; its text is "
                                 "kept, and no value is restored from it",
                                 conversion::kPreservedDataAnnotation));
  }
  const std::vector<std::string> owned_fields = TRY(convert_object(converter, object, version));
  if (const std::string& json = get_preserved_json(object); !json.empty() && json != old_json) {
    observer.on_note(describe_object(file, object),
                     fmt::format("values that {} cannot represent are in the annotation {}",
                                 version, conversion::kPreservedDataAnnotation));
  }
  if (!owned_fields.empty()) {
    observer.on_note(
        describe_object(file, object),
        version + " cannot represent these owned fields: " + join_strings(owned_fields));
  }
  return {};
}

}  // namespace

Result<conversion::Converters> load_converters(const registry::RegistryInputs& definitions) {
  return TRY(registry::load_registry(definitions, registry::SourceGrouping::SourcePerInput))
      .build_converters();
}

Result<std::vector<std::string>> convert_object(const conversion::Converter& converter,
                                                Value& object, std::string_view version) {
  std::vector<std::string> expression_errors;
  std::vector<std::string> owned_fields =
      TRY(converter.convert_with_managed_fields(object, version, &expression_errors));
  if (!expression_errors.empty()) {
    return make_refused_error(expression_errors.front(),
                              "correct the object, or change the expression to handle it");
  }
  return owned_fields;
}

Result<StreamSummary> convert_objects(const ConvertRequest& request, const ObjectStream& stream) {
  const conversion::Converters converters = TRY(load_converters(request.definitions));
  conversion::ResultValidator validator(request.kubernetes_versions);
  const auto has_converter = [&](const Value& object) {
    return converters.find(object) != nullptr;
  };
  const auto convert_and_validate_object = [&](const std::string& file, Value& object) -> Result<> {
    const conversion::Converter& converter = *converters.find(object);
    if (request.allow_invalid || k8s::get_version(object) == request.version)
      return convert_object_with_notes(converter, file, object, request.version, stream.observer);
    const Value original = object;
    TRY(convert_object_with_notes(converter, file, object, request.version, stream.observer));
    return validator.validate_result(converter, original, object,
                                     conversion::ResultValidator::Input::Object);
  };
  return transform_objects(stream, {has_converter, convert_and_validate_object});
}

Result<ManifestEdits> convert_manifests(const ConvertRequest& request,
                                        const std::vector<std::string>& inputs,
                                        Observer& observer) {
  const registry::CrdRegistry crds =
      TRY(registry::load_registry(request.definitions, registry::SourceGrouping::SourcePerInput));
  const conversion::Converters converters = TRY(crds.build_converters());
  ManifestConverter converter(request, converters, crds.get_rule_documents().get_documents(),
                              observer);
  return edit_manifests(
      inputs,
      {std::bind_front(&ManifestConverter::has_known_kind, &converter),
       std::bind_front(&ManifestConverter::convert_and_validate_object, &converter),
       std::bind_front(&ManifestConverter::find_type_change, &converter),
       std::bind_front(&ManifestConverter::has_non_target_version, &converter)},
      observer);
}

Result<> test_round_trips(const SelfTestRequest& request,
                          const std::function<void(const std::string& crd_name,
                                                   const conversion::RoundTripResult&)>& visit) {
  const conversion::Converters converters = TRY(load_converters(request.definitions));
  const std::vector<Document> documents = TRY(read_documents(request.example_inputs));
  if (!request.example_inputs.empty() && documents.empty())
    return make_empty_input_error(request.example_inputs);
  bool has_version_pair = false;
  for (const conversion::Converter& converter : converters.get_all()) {
    std::vector<Value> examples;
    for (const Document& document : documents) {
      if (converters.find(document.root) == &converter) examples.push_back(document.root);
    }
    for (const conversion::RoundTripResult& result :
         run_self_test(converter, request.options, examples)) {
      has_version_pair = true;
      visit(converter.get_crd_name(), result);
    }
  }
  if (has_version_pair) return {};
  return make_bad_input_error(
      "no CRD in " + join_strings(request.definitions.crds) + " has two versions",
      fmt::format("repeat {} to add the manifest of another release", format_option("crds")));
}

Result<std::vector<Value>> build_webhook_policies(const std::vector<std::string>& crd_inputs) {
  const registry::CrdRegistry crds =
      TRY(registry::load_registry({.crds = crd_inputs}, registry::SourceGrouping::SourcePerInput));
  std::map<std::string, schema::Crd> crds_by_name;
  for (const schema::Manifest& manifest : TRY(crds.list_manifests()))
    crds_by_name.insert_or_assign(manifest.crd.get_name(), manifest.crd);
  std::vector<Value> policies;
  for (const schema::Crd& crd : std::views::values(crds_by_name))
    policies.append_range(conversion::build_preserved_data_policy(crd));
  return policies;
}

}  // namespace crdsmith::operations
