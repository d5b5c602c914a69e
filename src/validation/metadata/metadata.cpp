#include "validation/metadata/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>

#include "k8s/formats/characters.hpp"
#include "k8s/formats/names.hpp"
#include "validation/go_values.hpp"

namespace crdsmith::validation {
namespace {

using schema::FieldPath;

constexpr std::int64_t kMaxAnnotationBytes = 262'144;
constexpr std::int64_t kMaxManagerLength = 128;
constexpr std::int64_t kMaxSubresourceLength = 256;

void add_invalid_errors(const std::vector<std::string>& details, const FieldPath& path,
                        const Value& source, std::string_view quoted_value,
                        FieldErrorList& errors) {
  for (const std::string& detail : details) {
    errors.push_back(
        make_invalid_error_with_value(path.to_bracketed_string(), source, quoted_value, detail));
  }
}

std::vector<std::string> validate_name(const std::string& name, NameFormat name_format,
                                       bool is_prefix) {
  if (name_format == NameFormat::Subdomain) {
    return formats::validate_dns1123_subdomain(is_prefix ? formats::mask_trailing_dash(name)
                                                         : name);
  }
  if (!is_prefix && (name == "." || name == "..")) return {fmt::format("may not be '{}'", name)};
  std::vector<std::string> details;
  for (const char forbidden : {'/', '%'}) {
    if (name.contains(forbidden)) details.push_back(fmt::format("may not contain '{}'", forbidden));
  }
  return details;
}

FieldError make_byte_limit_error(const FieldPath& path, const Value& value, std::int64_t max_bytes,
                                 k8s::KubernetesVersion kubernetes_version) {
  FieldError error =
      make_too_long_error(path.to_bracketed_string(), value, max_bytes, kubernetes_version);
  if (!k8s::has_change(kubernetes_version, k8s::Change::TooLongInBytes))
    error.message = fmt::format("Too long: must have at most {} bytes", max_bytes);
  return error;
}

void check_labels(const Value& labels, const FieldPath& path,
                  k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  for (const auto& [key, value] : labels.members()) {
    add_invalid_errors(formats::validate_qualified_name(key, kubernetes_version), path, value, key,
                       errors);
    add_invalid_errors(formats::validate_label_value(value.text(), kubernetes_version), path, value,
                       value.text(), errors);
  }
}

void check_annotations(const Value& annotations, const FieldPath& path,
                       k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  std::int64_t byte_count = 0;
  for (const auto& [key, value] : annotations.members()) {
    add_invalid_errors(formats::validate_qualified_name(to_lowercase(key), kubernetes_version),
                       path, value, key, errors);
    byte_count += std::ssize(key) + std::ssize(value.text());
  }
  if (byte_count > kMaxAnnotationBytes) {
    errors.push_back(
        make_byte_limit_error(path, annotations, kMaxAnnotationBytes, kubernetes_version));
  }
}

void check_finalizers(const Value& finalizers, const FieldPath& path,
                      k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  const auto names = finalizers.items();
  for (const Value& name : names) {
    add_invalid_errors(formats::validate_qualified_name(name.text(), kubernetes_version), path,
                       name, name.text(), errors);
  }
  if (std::ranges::contains(names, "orphan", &Value::text) &&
      std::ranges::contains(names, "foregroundDeletion", &Value::text)) {
    errors.push_back(make_invalid_error_with_text(
        path.to_bracketed_string(), finalizers, quote_string_slice(finalizers, kubernetes_version),
        "finalizer orphan and foregroundDeletion cannot be both set"));
  }
}

std::set<std::string> find_new_finalizers(const Value& metadata, const Value& old) {
  std::set<std::string> added;
  for (const Value& name : metadata["finalizers"].items()) added.insert(name.text());
  for (const Value& name : old["finalizers"].items()) added.erase(name.text());
  return added;
}

}  // namespace

void check_metadata(const Value& metadata, const FieldPath& path, const MetadataRules& rules,
                    FieldErrorList& errors) {
  for (const auto& [key, value] : metadata.members()) {
    const FieldPath field = path.make_field_path(key);
    const std::string& text = value.text();
    if (key == "name" || key == "generateName") {
      add_invalid_errors(validate_name(text, rules.name_format, key != "name"), field, value, text,
                         errors);
    } else if (key == "namespace") {
      add_invalid_errors(formats::validate_dns1123_label(text), field, value, text, errors);
    } else if (key == "generation" && value.integer() < 0) {
      errors.push_back(make_invalid_error(field.to_bracketed_string(), value,
                                          "must be greater than or equal to 0"));
    } else if (key == "labels") {
      check_labels(value, field, rules.kubernetes_version, errors);
    } else if (key == "annotations") {
      check_annotations(value, field, rules.kubernetes_version, errors);
    } else if (key == "ownerReferences") {
      check_owner_references(value, field, rules, errors);
    } else if (key == "finalizers") {
      check_finalizers(value, field, rules.kubernetes_version, errors);
    }
  }
}

void check_managed_fields(const Value& metadata, const FieldPath& path, const MetadataRules& rules,
                          FieldErrorList& errors) {
  const FieldPath entries = path.make_field_path("managedFields");
  for (std::size_t index = 0; const Value& entry : metadata["managedFields"].items()) {
    const FieldPath item = entries.make_item_path(index++);
    const std::string& operation = entry["operation"].text();
    if (operation != "Apply" && operation != "Update") {
      const std::string field = item.make_field_path("operation").to_bracketed_string();
      errors.push_back(
          !rules.has_change(k8s::Change::IndexedOwnerErrors)
              ? make_invalid_error_with_value(field, entry, operation,
                                              "must be `Apply` or `Update`")
          : operation.empty()
              ? make_required_error(field, entry, rules.get_required_detail())
              : make_unsupported_error(field, entry["operation"], {"Apply", "Update"}));
    }
    if (const Value& type = entry["fieldsType"]; type.is_string() && type.text() != "FieldsV1") {
      errors.push_back(make_invalid_error(item.make_field_path("fieldsType").to_bracketed_string(),
                                          type, "must be `FieldsV1`"));
    }
    for (const auto& [key, max_length] :
         {std::pair{"manager", kMaxManagerLength}, {"subresource", kMaxSubresourceLength}}) {
      if (std::ssize(entry[key].text()) <= max_length) continue;
      errors.push_back(make_byte_limit_error(item.make_field_path(key), entry[key], max_length,
                                             rules.kubernetes_version));
    }
  }
}

void check_metadata_update(const Value& metadata, const Value& old, FieldErrorList& errors) {
  const bool is_being_deleted = !old["deletionTimestamp"].is_null();
  if (const auto added = find_new_finalizers(metadata, old); is_being_deleted && !added.empty()) {
    std::vector<std::string> quoted;
    quoted.reserve(added.size());
    for (const std::string& name : added) quoted.push_back(formats::quote_go_string(name));
    errors.push_back(
        make_forbidden_error("metadata.finalizers", metadata["finalizers"],
                             "no new finalizers can be added if the object is being deleted, "
                             "found new finalizers []string{" +
                                 join_strings(quoted) + "}"));
  }
  const auto check_immutable = [&](const std::string& key) {
    if (metadata[key].is_null() || metadata[key] == old[key]) return;
    errors.push_back(make_invalid_error("metadata." + key, metadata[key], "field is immutable"));
  };
  // A manifest of the old object may omit these fields.
  for (const char* key : {"name", "namespace", "uid"}) {
    if (!old[key].is_null()) check_immutable(key);
  }
  if (!is_being_deleted) check_immutable("deletionTimestamp");
  check_immutable("deletionGracePeriodSeconds");
}

void check_new_finalizer_names(const Value& metadata, const Value& old,
                               k8s::KubernetesVersion kubernetes_version, FieldErrorList& errors) {
  for (const std::string& name : find_new_finalizers(metadata, old)) {
    if (name.contains('/') || name == "orphan" || name == "foregroundDeletion" ||
        name == "kubernetes") {
      continue;
    }
    errors.push_back(
        {FieldError::Reason::Invalid, "metadata.finalizers",
         fmt::format("{}: prefer a domain-qualified finalizer name{} to avoid "
                     "accidental conflicts with other finalizer writers",
                     formats::quote_go_string(name),
                     name.contains('.') &&
                             k8s::has_change(kubernetes_version, k8s::Change::FinalizerPathWarning)
                         ? " including a path (/)"
                         : ""),
         metadata["finalizers"].position(), true});
  }
}

}  // namespace crdsmith::validation
