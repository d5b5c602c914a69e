#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"
#include "encoding/json/json.hpp"
#include "k8s/release_changes.hpp"
#include "validation/go_values.hpp"
#include "validation/metadata/metadata.hpp"

namespace crdsmith::validation {
namespace {

constexpr auto kOwnerReferenceFields = std::to_array<GoStructField>({
    {"APIVersion", "apiVersion"},
    {"Kind", "kind"},
    {"Name", "name"},
    {"UID", "uid"},
    {"Controller", "controller", "bool"},
    {"BlockOwnerDeletion", "blockOwnerDeletion", "bool"},
});

// Formats `value`, an ownerReference or a list of ownerReferences, in the field order of the Go
// struct.
std::string format_owner_references(const Value& value, k8s::KubernetesVersion kubernetes_version) {
  const bool is_json = k8s::has_change(kubernetes_version, k8s::Change::JsonValuesInErrors);
  std::vector<std::string> parts;
  if (value.is_list()) {
    for (const Value& owner : value.items())
      parts.push_back(format_owner_references(owner, kubernetes_version));
    return is_json ? "[" + join_strings(parts, ",") + "]"
                   : "[]v1.OwnerReference{" + join_strings(parts) + "}";
  }
  if (!is_json) return format_go_struct(value, "v1.OwnerReference", kOwnerReferenceFields);
  for (const GoStructField& field : kOwnerReferenceFields) {
    if (!value[field.key].is_null())
      parts.push_back(fmt::format("\"{}\":{}", field.key, to_go_json(value[field.key])));
  }
  return "{" + join_strings(parts, ",") + "}";
}

void check_owner_reference(const Value& owner, const schema::FieldPath& path,
                           const MetadataRules& rules, FieldErrorList& errors) {
  const bool has_required_errors = rules.has_change(k8s::Change::IndexedOwnerErrors);
  const auto format_field = [&](std::string_view key) {
    return path.make_field_path(key).to_bracketed_string();
  };
  const std::string& version = owner["apiVersion"].text();
  for (const std::string_view key : {"apiVersion", "kind", "name", "uid"}) {
    if (!owner[key].text().empty()) continue;
    if (has_required_errors) {
      errors.push_back(
          make_required_error(format_field(key), owner[key], rules.get_required_detail()));
      continue;
    }
    const std::string_view subject = key == "apiVersion"                           ? "version"
                                     : rules.has_change(k8s::Change::ShortDetails) ? ""
                                                                                   : key;
    errors.push_back(make_invalid_error(
        format_field(key), owner[key],
        fmt::format("{}{}must not be empty", subject, subject.empty() ? "" : " ")));
  }
  if (version.ends_with('/') || std::ranges::count(version, '/') > 1) {
    errors.push_back(make_invalid_error(format_field("apiVersion"), owner["apiVersion"],
                                        has_required_errors
                                            ? "must be <group>/<version> or <version>"
                                            : "version must not be empty"));
  }
  if ((version == "v1" || version == "/v1") && owner["kind"].text() == "Event") {
    errors.push_back(make_invalid_error_with_text(
        path.to_bracketed_string(), owner, format_owner_references(owner, rules.kubernetes_version),
        "/v1, Kind=Event is disallowed from being an owner"));
  }
}

}  // namespace

void check_owner_references(const Value& owners, const schema::FieldPath& path,
                            const MetadataRules& rules, FieldErrorList& errors) {
  constexpr int kMaxExtraControllers = 10;
  const bool is_indexed = rules.has_change(k8s::Change::IndexedOwnerErrors);
  int extra_controllers = 0;
  std::string controller;
  for (std::size_t index = 0; const Value& owner : owners.items()) {
    check_owner_reference(owner, is_indexed ? path.make_item_path(index++) : path, rules, errors);
    if (!owner["controller"].is_true()) continue;
    const std::string name = owner["kind"].text() + "/" + owner["name"].text();
    if (controller.empty()) {
      controller = name;
      continue;
    }
    // Each error quotes the whole ownerReferences list, so the error count is limited.
    if (++extra_controllers > kMaxExtraControllers) continue;
    errors.push_back(make_invalid_error_with_text(
        path.to_bracketed_string(), owner,
        format_owner_references(owners, rules.kubernetes_version),
        fmt::format("Only one reference can have Controller set to true. Found \"true\" "
                    "in references for {} and {}",
                    controller, name)));
  }
}

void remove_duplicate_owner_references(Value& metadata, FieldErrorList& errors) {
  Value* owners = metadata.find("ownerReferences");
  if (owners == nullptr || owners->items().size() < 2) return;
  std::set<std::string> seen;
  std::vector<std::string> duplicate_uids;
  Value unique = Value::list();
  unique.set_position(owners->position());
  for (Value& owner : owners->items()) {
    if (seen.insert(to_json(owner)).second) {
      unique.append(std::move(owner));
    } else {
      duplicate_uids.push_back(owner["uid"].text());
    }
  }
  *owners = std::move(unique);
  if (duplicate_uids.empty()) return;
  errors.push_back(
      {.reason = FieldError::Reason::Duplicate,
       .message = ".metadata.ownerReferences contains duplicate entries; API server dedups owner "
                  "references in 1.20+, and may reject such requests as early as 1.24; please fix "
                  "your requests; duplicate UID(s) observed: " +
                  join_strings(duplicate_uids),
       .position = owners->position(),
       .is_warning = true});
}

}  // namespace crdsmith::validation
