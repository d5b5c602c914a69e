#include <fmt/format.h>

#include <algorithm>

#include <utility>

#include "conversion/converter.hpp"
#include "conversion/steps/provenance.hpp"
#include "fieldpath/managed_fields.hpp"
#include "fieldpath/path_element.hpp"
#include "k8s/object_meta.hpp"
#include "rules/lookup.hpp"

// Translates a field set by tagging the owned values, converting the object, and collecting the
// tagged fields of the result.
namespace crdsmith::conversion {
namespace {

using fieldpath::FieldSet;
using schema::Schema;

// Tags the value at `steps`, or the whole atomic value that contains it.
void tag_field(Value& value, const Schema& schema, rules::PathSteps steps) {
  if (fieldpath::is_atomic(value, schema)) {
    if (!has_tag(value)) set_tag_recursively(value);
  } else if (steps.empty()) {
    set_tag(value);
  } else if (Value* child = rules::find_value(value, steps.first(1))) {
    tag_field(*child, rules::get_schema(schema, steps.first(1)), steps.subspan(1));
  }
}

void tag_owned_fields(const FieldSet& owned, Value& object, const Schema& schema) {
  owned.for_each_member(object, Value(), [&](const Path& path, const Value*, const Value*) {
    if (!path.empty()) tag_field(object, schema, path.get_steps());
  });
}

// Inserts the tagged fields of `value`, whose path is `elements`, into `fields`.
void insert_tagged_fields(const Value& value, const Schema& schema,
                          std::vector<std::string>& elements, FieldSet& fields) {
  if (fieldpath::is_atomic(value, schema)) {
    if (contains_tag(value)) fields.insert(elements);
    return;
  }
  if (has_tag(value)) fields.insert(elements);
  for (const auto& [key, member] : value.members()) {
    elements.push_back("f:" + key);
    insert_tagged_fields(member, rules::get_member_schema(schema, key), elements, fields);
    elements.pop_back();
  }
  for (const Value& item : value.items()) {
    if (!contains_tag(item)) continue;
    elements.push_back(fieldpath::format_item_element(item, schema));
    // The field manager that owns an item's key also owns the item.
    if (!schema.list_keys.empty() && has_tag(item[schema.list_keys.front()]))
      fields.insert(elements);
    insert_tagged_fields(item, schema.get_item_schema(), elements, fields);
    elements.pop_back();
  }
}

FieldSet collect_tagged_fields(const Value& object, const Schema& schema) {
  FieldSet fields;
  std::vector<std::string> elements;
  insert_tagged_fields(object, schema, elements, fields);
  return fields;
}

FieldSet make_annotation_field_set() {
  FieldSet fields;
  fields.insert(std::vector<std::string>{"f:metadata", "f:annotations",
                                         fmt::format("f:{}", kPreservedDataAnnotation)});
  return fields;
}

bool has_preserved_data_annotation(const Value& object) {
  return k8s::get_annotations(object).find(kPreservedDataAnnotation) != nullptr;
}

Result<Value> convert_copy(const Converter& converter, Value object, std::string_view to) {
  TRY(converter.convert(object, to));
  return object;
}

Value strip_object_metadata(Value object) {
  object.erase("metadata");
  return object;
}

// Returns the outermost owned fields that a round trip without the annotation loses.
std::vector<Path> find_missing_fields(const FieldSet& owned, const Value& source,
                                      const Value& round_tripped) {
  std::vector<Path> missing;
  owned.for_each_member(
      source, round_tripped, [&](const Path& path, const Value* old_value, const Value* new_value) {
        // A value that a conversion step writes from a literal has no tag.
        const bool is_lost =
            old_value != nullptr &&
            (new_value == nullptr || (!new_value->is_map() && !contains_tag(*new_value)));
        if (is_lost && (missing.empty() || !path.starts_with(missing.back())))
          missing.push_back(path);
      });
  return missing;
}

}  // namespace

Result<TranslatedFieldSet> Converter::translate_field_set(const FieldSet& owned,
                                                          const Value& object,
                                                          std::string_view from,
                                                          std::string_view to) const {
  if (from == to) return TranslatedFieldSet{.fields = owned};
  FieldSet body = owned;
  body.set_field("metadata", {});
  Value source = object;
  if (Value* metadata = source.find("metadata")) metadata->erase("managedFields");
  TRY(convert(source, from));
  tag_owned_fields(body, source, get_schema(from));
  const Value target = TRY(convert_copy(*this, source, to));

  TranslatedFieldSet translation{.fields = collect_tagged_fields(target, get_schema(to))};
  translation.fields.set_field("metadata", owned.get_field("metadata"));
  translation.preserved_paths = find_missing_fields(
      body, source, TRY(convert_copy(*this, strip_object_metadata(target), from)));
  const FieldSet annotation = make_annotation_field_set();
  if (owned.intersects(annotation)) {
    const Value without_annotation = TRY(convert_copy(*this, strip_object_metadata(source), to));
    FieldSet restored = FieldSet::from_value(strip_object_metadata(target), get_schema(to));
    restored.subtract(FieldSet::from_value(without_annotation, get_schema(to)));
    translation.fields.union_with_set(restored);
  }
  if (!has_preserved_data_annotation(target)) {
    translation.fields.subtract(annotation);
  } else if (!translation.preserved_paths.empty()) {
    translation.fields.union_with_set(annotation);
  }
  return translation;
}

Result<std::vector<std::string>> Converter::convert_with_managed_fields(
    Value& object, std::string_view to, std::vector<std::string>* failures) const {
  std::vector<std::string> preserved_paths;
  if (k8s::get_managed_fields(object).empty()) {
    TRY(convert(object, to, failures));
    return preserved_paths;
  }
  fieldpath::ManagedFields entries;
  for (fieldpath::ManagedFieldsEntry& entry : TRY(fieldpath::parse_managed_fields(object))) {
    const std::string from = entry.get_version();
    // A managedFields entry whose version is no longer defined cannot be translated.
    if (std::ranges::contains(get_versions(), from)) {
      TranslatedFieldSet translation = TRY(translate_field_set(entry.fields, object, from, to));
      for (const Path& path : translation.preserved_paths)
        preserved_paths.push_back(fmt::format("{}: {}", entry.manager, path.to_string()));
      entry.fields = std::move(translation.fields);
      entry.api_version = get_crd(to).get_api_version(to);
    }
    fieldpath::merge_entry(entries, std::move(entry));
  }
  TRY(convert(object, to, failures));
  object.ensure("metadata").ensure("managedFields") = fieldpath::to_managed_fields(entries);
  return preserved_paths;
}

}  // namespace crdsmith::conversion
