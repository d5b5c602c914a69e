#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "k8s/formats/characters.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/object_meta.hpp"
#include "validation/metadata/metadata.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

using Type = Value::Type;

// The condition under which Go omits a field from its JSON output.
enum class OmitPolicy : std::uint8_t { IfEmpty, IfNull, Never };

struct GoField;

struct GoType {
  std::string_view name;
  Type type;                        // `Type::Null` accepts any type.
  const GoType* element = nullptr;  // The element type of a slice or map.
  std::span<const GoField> fields;
  bool is_time = false;
};

struct GoField {
  std::string_view key;
  const GoType* type;
  OmitPolicy omit_policy = OmitPolicy::IfEmpty;
};

constexpr GoType kAny{"", Type::Null};
constexpr GoType kString{"string", Type::String};
constexpr GoType kUid{"types.UID", Type::String};
constexpr GoType kOperation{"v1.ManagedFieldsOperationType", Type::String};
constexpr GoType kTime{.name = "string", .type = Type::String, .is_time = true};
constexpr GoType kBool{"bool", Type::Boolean};
constexpr GoType kInteger{"int64", Type::Integer};
constexpr GoType kStrings{"[]string", Type::List, &kString};
constexpr GoType kStringMap{"map[string]string", Type::Map, &kString};

constexpr auto kOwnerFields = std::to_array<GoField>({
    {"apiVersion", &kString, OmitPolicy::Never},
    {"blockOwnerDeletion", &kBool, OmitPolicy::IfNull},
    {"controller", &kBool, OmitPolicy::IfNull},
    {"kind", &kString, OmitPolicy::Never},
    {"name", &kString, OmitPolicy::Never},
    {"uid", &kUid, OmitPolicy::Never},
});
constexpr GoType kOwner{"v1.OwnerReference", Type::Map, nullptr, kOwnerFields};
constexpr GoType kOwners{"[]v1.OwnerReference", Type::List, &kOwner};

constexpr auto kEntryFields = std::to_array<GoField>({
    {"apiVersion", &kString},
    {"fieldsType", &kString},
    {"fieldsV1", &kAny, OmitPolicy::IfNull},
    {"manager", &kString},
    {"operation", &kOperation},
    {"subresource", &kString},
    {"time", &kTime},
});
constexpr GoType kEntry{"v1.ManagedFieldsEntry", Type::Map, nullptr, kEntryFields};
constexpr GoType kEntries{"[]v1.ManagedFieldsEntry", Type::List, &kEntry};

constexpr auto kMetaFields = std::to_array<GoField>({
    {"annotations", &kStringMap},
    {"creationTimestamp", &kTime},
    {"deletionGracePeriodSeconds", &kInteger, OmitPolicy::IfNull},
    {"deletionTimestamp", &kTime},
    {"finalizers", &kStrings},
    {"generateName", &kString},
    {"generation", &kInteger},
    {"labels", &kStringMap},
    {"managedFields", &kEntries},
    {"name", &kString},
    {"namespace", &kString},
    {"ownerReferences", &kOwners},
    {"resourceVersion", &kString},
    {"selfLink", &kString},
    {"uid", &kUid},
});
static_assert(std::ranges::equal(kMetaFields, k8s::kObjectMetaFields, {}, &GoField::key,
                                 &k8s::ObjectMetaField::name));
constexpr GoType kObjectMeta{"v1.ObjectMeta", Type::Map, nullptr, kMetaFields};

const GoField* find_go_field(const GoType& type, std::string_view key) {
  const auto field = std::ranges::find(type.fields, key, &GoField::key);
  return field != type.fields.end() ? &*field : nullptr;
}

// The innermost Go struct that contains a value, and the path of struct fields to the value.
struct GoFieldPath {
  std::string_view struct_name;
  FieldPath fields;
};

FieldError make_type_mismatch_error(const Value& value, const GoType& type, const FieldPath& path,
                                    const GoFieldPath& go_path) {
  std::string actual_type(value.type_name());
  if (value.type() == Type::Boolean) actual_type = "bool";
  if (value.is_number())
    actual_type = type.type == Type::Integer ? "number " + to_go_json(value) : "number";
  const std::string target = go_path.struct_name.empty()
                                 ? "value"
                                 : fmt::format("struct field {}.{}", go_path.struct_name.substr(3),
                                               go_path.fields.to_dotted_string());
  return {FieldError::Reason::TypeInvalid, path.to_bracketed_string(),
          fmt::format("json: cannot unmarshal {} into Go {} of type {}", actual_type, target,
                      type.name),
          value.position()};
}

std::optional<FieldError> find_type_mismatch(const Value& value, const GoType& type,
                                             const FieldPath& path, const GoFieldPath& go_path) {
  if (value.is_null() || type.type == Type::Null) return std::nullopt;
  if (value.type() != type.type) return make_type_mismatch_error(value, type, path, go_path);
  if (type.is_time && !formats::parse_date_time(value.text())) {
    return FieldError{
        FieldError::Reason::TypeInvalid, path.to_bracketed_string(),
        fmt::format(R"(parsing time {} as "2006-01-02T15:04:05Z07:00": cannot parse it)",
                    formats::quote_go_string(value.text())),
        value.position()};
  }
  std::optional<FieldError> error;
  for (std::size_t index = 0; const Value& item : value.items()) {
    if (!error)
      error = find_type_mismatch(item, *type.element, path.make_item_path(index++), go_path);
  }
  for (const auto& [key, member] : value.members()) {
    if (error) break;
    if (type.element != nullptr) {
      error = find_type_mismatch(member, *type.element, path.make_map_key_path(key), go_path);
    } else if (const GoField* field = find_go_field(type, key)) {
      error = find_type_mismatch(member, *field->type, path.make_field_path(key),
                                 {type.name, go_path.fields.make_field_path(key)});
    }
  }
  return error;
}

bool is_go_empty(const Value& value) {
  return value.text().empty() && value.integer() == 0 && value.items().empty() &&
         value.members().empty();
}

void normalize_go_value(Value& value, const GoType& type, const FieldPath& path,
                        FieldErrorList& errors) {
  if (type.type == Type::Null) return;
  if (value.is_null()) {
    const Position position = value.position();
    value = type.type == Type::String ? Value("") : Value::map();
    value.set_position(position);
  }
  for (std::size_t index = 0; Value& item : value.items()) {
    normalize_go_value(item, *type.element, path.make_item_path(index++), errors);
  }
  std::vector<std::string> dropped;
  for (const auto& [key, member] : value.members()) {
    const GoField* field = find_go_field(type, key);
    if (type.element != nullptr) {
      if (member.is_null()) normalize_go_value(*value.find(key), *type.element, path, errors);
    } else if (field == nullptr) {
      errors.push_back(make_unknown_field_error(path.make_field_path(key).to_bracketed_string(),
                                                member.position()));
      dropped.push_back(key);
    } else if (member.is_null() ||
               (field->omit_policy == OmitPolicy::IfEmpty && is_go_empty(member))) {
      dropped.push_back(key);
    } else if (member.is_map() || member.is_list()) {
      normalize_go_value(*value.find(key), *field->type, path.make_field_path(key), errors);
    }
  }
  for (; !dropped.empty(); dropped.pop_back()) value.erase(dropped.back());
  for (const GoField& field : type.fields) {
    if (field.omit_policy != OmitPolicy::Never || value.find(field.key) != nullptr) continue;
    (value.ensure(field.key) = "").set_position(value.position());
  }
}

}  // namespace

std::optional<FieldError> decode_metadata(Value& metadata, const FieldPath& path,
                                          FieldErrorList& errors, std::string_view go_field) {
  std::optional<FieldError> error =
      find_type_mismatch(metadata, kObjectMeta, path, {.fields = {.key = go_field}});
  if (!error) normalize_go_value(metadata, kObjectMeta, path, errors);
  return error;
}

}  // namespace crdsmith::validation
