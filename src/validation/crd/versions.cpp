#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "k8s/formats/names.hpp"
#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {
namespace {

// Returns whether `key` is equal in all versions. The API server then moves it to the spec, and
// reports its errors there.
bool is_shared(const FieldContext& spec, std::string_view key) {
  const auto versions = spec["versions"].items();
  const auto is_empty = [](const Value& part) {
    return part.is_null() || (part.is_list() && part.items().empty());
  };
  return versions.size() < 2 || std::ranges::all_of(
                                    versions.subspan(1),
                                    [&](const Value& version) {
                                      const Value& first = versions.front()[key];
                                      return version[key] == first ||
                                             (is_empty(version[key]) && is_empty(first));
                                    });
}

// Calls `check` with the member `key` of each version, or only once if all versions share it.
template <class Check>
void for_each_version_field(const FieldContext& spec, std::string_view key,
                            std::string_view shared_name, PathStyle path_style,
                            const Check& check) {
  const bool is_shared_field = is_shared(spec, key);
  for (const FieldContext& version : spec.get_items("versions")) {
    const FieldContext part = version.get_child(key);
    check(is_shared_field && path_style == PathStyle::Server
              ? part.copy_with_field_path(spec.get_field_path(shared_name))
              : part,
          version);
    if (is_shared_field) return;
  }
}

bool has_status(const Value& version) { return version["subresources"].find("status") != nullptr; }

}  // namespace

void check_version_list(const FieldContext& spec, PathStyle path_style) {
  std::vector<std::string> names;
  std::vector<std::string> stored;
  for (const FieldContext& version : spec.get_items("versions")) {
    const std::vector<std::string> details =
        formats::validate_dns1035_label(version.get_text("name"));
    version.add_joined_invalid_error("name", details);
    if (names.empty() && version.has_member("name") && path_style == PathStyle::Server)
      version.get_child("name")
          .copy_with_field_path(spec.get_field_path("version"))
          .add_joined_invalid_error("", details);
    names.push_back(version.get_text("name"));
    if (version.has_member("storage")) stored.push_back(names.back());
    check_deprecation(version);
    if (version["schema"]["openAPIV3Schema"].is_null())
      version.get_child("schema").add_required_error("openAPIV3Schema",
                                                     spec.get_long_detail("schemas are required"));
  }
  // The API server quotes each version with its schema; this quotes only the names.
  const Value quoted_value = Value::list_of(names);
  if (std::set(std::from_range, names).size() != names.size()) {
    spec.add_invalid_error_with_value("versions", quoted_value,
                                      "must contain unique version names");
    spec.set_last_error_code(FieldError::Code::DuplicateVersionName);
  }
  if (stored.size() != 1) {
    spec.add_invalid_error_with_value("versions", quoted_value,
                                      "must have exactly one version marked as storage version");
    spec.set_last_error_code(FieldError::Code::StorageVersionCount);
  }
  if (path_style != PathStyle::Server) return;
  const FieldContext status =
      spec.get_child("versions").copy_with_field_path("status.storedVersions");
  if (stored.empty())
    status.add_invalid_slice_error("", Value(), "must have at least one stored version");
  for (std::size_t i = 1; i < stored.size(); ++i) {
    status.add_invalid_slice_error("", Value::list({stored.front()}),
                                   "must have the storage version " + stored[i]);
  }
}

void check_subresources_and_columns(const FieldContext& spec, PathStyle path_style) {
  for_each_version_field(
      spec, "subresources", "subresources", path_style,
      [](const FieldContext& part, const FieldContext&) { check_subresources(part); });
  for_each_version_field(
      spec, "additionalPrinterColumns", "additionalPrinterColumns", path_style,
      [](const FieldContext& part, const FieldContext&) { check_columns(part); });
}

void check_version_schemas(const FieldContext& spec, PathStyle path_style,
                           const std::function<bool(const Value& version)>& is_selected) {
  const bool shares_schema = is_shared(spec, "schema");
  const bool shares_fields = is_shared(spec, "selectableFields");
  const bool any_has_status = std::ranges::any_of(spec["versions"].items(), has_status);
  bool is_first = true;
  for (const FieldContext& version : spec.get_items("versions")) {
    if (!is_selected(version.get_value())) continue;
    const auto get_version_field = [&](std::string_view key, bool is_moved,
                                       std::string_view shared_name) {
      const FieldContext version_field = version.get_child(key);
      return is_moved && path_style == PathStyle::Server
                 ? version_field.copy_with_field_path(spec.get_field_path(shared_name))
                 : version_field;
    };
    const FieldContext root =
        get_version_field("schema", shares_schema, "validation").get_child("openAPIV3Schema");
    if (!root.get_value().is_null() && (is_first || !shares_schema))
      check_schema(root, shares_schema ? any_has_status : has_status(version.get_value()));

    if (spec.has_change(k8s::Change::SelectableFields) &&
        version.has_nonempty_member("selectableFields") && (is_first || !shares_fields)) {
      const FieldContext fields =
          get_version_field("selectableFields", shares_fields, "selectableFields");
      // The API server looks up the schema only at the level of the selectable fields: the spec if
      // they are shared, or else the version.
      if (shares_fields && (!shares_schema || !version.has_member("schema"))) {
        fields.add_invalid_error_with_value(
            "", "",
            spec.get_long_detail("selectableFields ") +
                "may only be set when validations.schema is included");
      } else if (!shares_fields && (shares_schema || root.get_value().is_null())) {
        fields.add_invalid_error_with_value(
            "", "",
            fmt::format(
                "{0}may only be set when {1}version.schema.openAPIV3Schema{1} is not included",
                spec.get_long_detail("selectableFields "),
                spec.has_change(k8s::Change::ShortDetails) ? "`" : ""));
      } else if (find_structural_conversion_error(root).empty()) {
        check_selectable_fields(fields, schema::Schema::compile_root(root.get_value()));
      }
    }
    is_first = false;
  }
}

}  // namespace crdsmith::validation::crd
