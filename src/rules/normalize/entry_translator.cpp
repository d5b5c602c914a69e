#include "rules/normalize/entry_translator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/option_name.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::rules {
namespace {

using fieldpath::FieldSet;

// Returns whether `old_root` and `new_root` declare the same type and topology along `path`.
bool has_same_type(const Path& path, const Value& old_root, const Value& new_root) {
  const auto get_child = [](const Value* node, const Path::Step& step) {
    const auto* key = std::get_if<std::string>(&step);
    if (key == nullptr) return &(*node)["items"];
    const Value* property = (*node)["properties"].find(*key);
    return property != nullptr ? property : &(*node)["additionalProperties"];
  };
  const Value* old_node = &old_root;
  const Value* new_node = &new_root;
  for (const Path::Step& step : path.get_steps()) {
    old_node = get_child(old_node, step);
    new_node = get_child(new_node, step);
    for (const char* keyword : {"type", "x-kubernetes-list-type", "x-kubernetes-map-type"}) {
      if ((*old_node)[keyword] != (*new_node)[keyword]) return false;
    }
  }
  return true;
}

std::unexpected<Error> make_untranslatable_error(const fieldpath::ManagedFieldsEntry& entry,
                                                 const Value& object, std::string_view cause,
                                                 std::string_view remedy) {
  return make_refused_error(
      fmt::format("the managedFields entry of {} is at {} and cannot be translated to {}: {}",
                  entry.manager, entry.api_version, object["apiVersion"].text(), cause),
      fmt::format("{}, or run crdsmith migrate to move the entry to the storage version", remedy));
}

}  // namespace

bool is_stale_entry(std::string_view entry_api_version, const Value& object) {
  return !entry_api_version.empty() && entry_api_version != object["apiVersion"].text();
}

Result<FieldSet> EntryTranslator::translate_fields(const fieldpath::ManagedFieldsEntry& entry,
                                                   const Value& object) const {
  if (!is_stale_entry(entry.api_version, object)) return entry.fields;
  const std::string from = entry.get_version();
  const auto& converter = converter_.get([&]() -> Result<FieldSetConverter> {
    if (factory_ == nullptr) return make_refused_error("no converter is configured");
    return factory_(rules_, crd_);
  });
  if (converter && crd_.has_version(from)) return (*converter)(entry.fields, object, from);
  if (rules_ == nullptr || !rules_->has_versions()) return translate_without_steps(entry, object);
  if (!converter) return std::unexpected(converter.error());
  return make_untranslatable_error(entry, object, "the CRD does not define " + from,
                                   "pass a CRD that defines both versions");
}

// Without a conversion webhook the API server only changes apiVersion, so a field that has the same
// path and type in both versions is the same field.
Result<FieldSet> EntryTranslator::translate_without_steps(
    const fieldpath::ManagedFieldsEntry& entry, const Value& object) const {
  const std::string remedy =
      fmt::format("pass {} with the conversion steps under versions:", format_option("rules"));
  if (crd_.has_conversion_webhook())
    return make_untranslatable_error(entry, object, "the CRD uses a conversion webhook", remedy);
  const std::string from = entry.get_version();
  const Value& new_schema = crd_.get_openapi_schema(k8s::get_version(object));
  const Value& old_schema = crd_.has_version(from) ? crd_.get_openapi_schema(from) : new_schema;
  FieldSet body = entry.fields;
  body.set_field("metadata", {});
  std::optional<std::string> cause;
  body.for_each_member(object, object, [&](const Path& path, const Value* value, const Value*) {
    if (cause) return;
    if (value == nullptr) {
      cause = fmt::format("it owns {}, which the object lacks", path.to_string());
    } else if (!has_same_type(path, old_schema, new_schema)) {
      cause = fmt::format("it owns {}, whose type differs between the versions", path.to_string());
    }
  });
  if (cause) return make_untranslatable_error(entry, object, *cause, remedy);
  return entry.fields;
}

void EntryTranslator::translate_entries(Value& object) const {
  const auto is_stale = [&](const Value& item) {
    return is_stale_entry(item["apiVersion"].text(), object);
  };
  if (std::ranges::none_of(k8s::get_managed_fields(object), is_stale)) return;
  const auto entries = fieldpath::parse_managed_fields(object).value_or(fieldpath::ManagedFields());
  for (std::size_t index = 0; index < entries.size(); ++index) {
    Value& item = object.find("metadata")->find("managedFields")->items()[index];
    if (!is_stale(item)) continue;
    const Result<FieldSet> fields = translate_fields(entries[index], object);
    if (!fields) continue;
    item.ensure("fieldsV1") = fields->to_fields_v1();
    item.ensure("apiVersion") = object["apiVersion"];
  }
}

}  // namespace crdsmith::rules
