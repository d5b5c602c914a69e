#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "k8s/formats/pattern.hpp"
#include "validation/crd/checks.hpp"
#include "validation/object/compiled_rule.hpp"

namespace crdsmith::validation::crd {
namespace {

constexpr std::size_t kMaxWarningLength = 256;
constexpr std::size_t kMaxSelectableFieldCount = 8;

// Checks that `path` starts with a dot, and returns whether it does.
bool check_path(const FieldContext& path) {
  if (path.get_value().is_null()) {
    path.add_required_error("");
  } else if (!path.get_value().text().starts_with('.')) {
    path.add_invalid_error("", "must be a simple json path starting with .");
  }
  return path.get_value().text().starts_with('.');
}

void check_scale_path(const FieldContext& scale, std::string_view key,
                      const std::vector<std::string>& roots) {
  const auto is_under = [&](const std::string& root) {
    return scale.get_text(key).starts_with(root + ".");
  };
  if (!check_path(scale.get_child(key)) || std::ranges::any_of(roots, is_under)) return;
  scale.add_invalid_error(
      key, fmt::format("should be a json path under {}{}", roots.size() > 1 ? "either " : "",
                       join_strings(roots, " or ")));
}

void check_allowed_value(const FieldContext& column, std::string_view key,
                         const std::vector<std::string>& allowed_values) {
  if (!std::ranges::contains(allowed_values, column.get_text(key)))
    column.add_required_or_invalid_error(key,
                                         "must be one of " + join_strings(allowed_values, ","));
}

Result<ResolvedFieldPath> resolve_selectable_path(std::string_view path,
                                                  const schema::Schema& root) {
  const std::string_view dotted = path.substr(0, path.find('['));
  if (dotted.size() == path.size() || dotted.ends_with('.')) return resolve_field_path(path, root);
  if (!dotted.empty()) TRY(resolve_field_path(dotted, root));
  return make_bad_input_error("array notation is not allowed");
}

bool is_selectable(const schema::Schema* node) {
  using Type = schema::Schema::Type;
  return node != nullptr &&
         (node->type == Type::String || node->type == Type::Boolean || node->is_integer);
}

}  // namespace

void check_deprecation(const FieldContext& version) {
  constexpr std::string_view kKey = "deprecationWarning";
  if (!version.has_member(kKey)) return;
  if (!version.has_member("deprecated")) {
    version.add_invalid_error(kKey, "can only be set for deprecated versions");
    return;
  }
  const std::string& warning = version.get_text(kKey);
  if (warning.size() > kMaxWarningLength)
    version.add_invalid_error(kKey, "must be <= 256 characters long");
  if (warning.empty()) version.add_invalid_error(kKey, "must not be an empty string");
  static const auto kUnprintable = formats::Pattern::compile(R"([^\pL\pM\pN\pP\pS ])");
  for (const std::string_view found : kUnprintable->find_all_substrings(warning, 1)) {
    version.add_invalid_error(
        kKey, fmt::format("must only contain printable UTF-8 characters; non-printable "
                          "character found at index {}",
                          found.data() - warning.data()));
  }
}

void check_subresources(const FieldContext& subresources) {
  if (!subresources.has_member("scale")) return;
  const FieldContext scale = subresources.get_child("scale");
  check_scale_path(scale, "specReplicasPath", {".spec"});
  check_scale_path(scale, "statusReplicasPath", {".status"});
  if (scale.has_member("labelSelectorPath"))
    check_scale_path(scale, "labelSelectorPath", {".spec", ".status"});
}

void check_columns(const FieldContext& columns) {
  for (const FieldContext& column : columns.get_items("")) {
    if (!column.has_member("name")) column.add_required_error("name");
    check_allowed_value(column, "type", {"boolean", "date", "integer", "number", "string"});
    if (column.has_member("format")) {
      check_allowed_value(
          column, "format",
          {"byte", "date", "date-time", "double", "float", "int32", "int64", "password"});
    }
    check_path(
        column.get_child("jsonPath").copy_with_field_path(column.get_field_path("JSONPath")));
  }
}

void check_selectable_fields(const FieldContext& fields, const schema::Schema& root) {
  constexpr std::string_view kKey = "jsonPath";
  std::set<std::string> seen;
  for (const FieldContext& field : fields.get_items("")) {
    if (!field.has_member(kKey)) {
      field.add_required_error(kKey);
      continue;
    }
    const Result<ResolvedFieldPath> path = resolve_selectable_path(field.get_text(kKey), root);
    if (!path) {
      field.add_invalid_error(kKey, "is an invalid path: " + path.error().message);
      continue;
    }
    if ((field.get_text(kKey) + ".").starts_with(".metadata."))
      field.add_invalid_error(kKey, "must not point to fields in metadata");
    if (!is_selectable(path->node)) {
      field.add_invalid_error(
          kKey,
          "must point to a field of type string, boolean or integer. Enum string fields "
          "and strings with formats are allowed.");
    }
    if (!seen.insert(path->text).second)
      field.get_errors().push_back(make_duplicate_error(field.get_field_path(kKey), field[kKey]));
  }
  if (seen.size() <= kMaxSelectableFieldCount) return;
  fields.add_error("", fmt::format("Too many: {}: must have at most {} items", seen.size(),
                                   kMaxSelectableFieldCount));
  fields.get_errors().back().reason = FieldError::Reason::TooMany;
}

}  // namespace crdsmith::validation::crd
