#include "validation/crd/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "k8s/formats/characters.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/release_changes.hpp"
#include "validation/crd/checks.hpp"
#include "validation/object/numbers.hpp"

namespace crdsmith::validation {
namespace {

// Collects each distinct warning of a CRD's schemas, at the position of its first cause.
class SchemaWarningCollector {
 public:
  explicit SchemaWarningCollector(k8s::KubernetesVersion kubernetes_version)
      : kubernetes_version_(kubernetes_version) {}

  void visit_schema(const Value& node) {
    for (const auto& [key, value] : node.members()) {
      if (key == "format") {
        check_format(node["type"].text(), value);
      } else if (key == "x-kubernetes-list-type" && value.text() == "set") {
        check_set_item_type(node["items"]["type"].text(), value);
      } else if (key == "items" || key == "additionalProperties" || key == "not") {
        visit_schema(value);
      } else if (key == "properties") {
        for (const Member& property : value.members()) visit_schema(property.value);
      } else if (std::ranges::contains(crd::kJunctors, key)) {
        for (const Value& subschema : value.items()) visit_schema(subschema);
      }
    }
  }

  FieldErrorList take_warnings() && { return std::move(warnings_); }

 private:
  bool has_change(k8s::Change change) const { return k8s::has_change(kubernetes_version_, change); }

  void add_warning(const Value& source, std::string message, FieldError::Code code) {
    if (!messages_.insert(message).second) return;
    warnings_.push_back({.message = std::move(message),
                         .position = source.position(),
                         .is_warning = true,
                         .code = code});
  }

  void check_format(std::string_view type, const Value& format) {
    if (format.text().empty() || !has_change(k8s::Change::UnrecognizedFormatWarning)) return;
    if (type != "string" && !has_change(k8s::Change::NumericFormats)) return;
    const bool is_recognized =
        type == "string" || type.empty()
            ? formats::find_string_format(format.text(), kubernetes_version_) != nullptr
            : is_numeric_format(type, format.text());
    if (is_recognized) return;
    add_warning(format, "unrecognized format " + formats::quote_go_string(format.text()),
                FieldError::Code::UnrecognizedFormat);
  }

  void check_set_item_type(std::string_view type, const Value& list_type) {
    if ((type != "object" && type != "array") || !has_change(k8s::Change::NonScalarSetWarning))
      return;
    add_warning(list_type,
                fmt::format("x-kubernetes-list-type: set for items of type \"{}\" is not supported "
                            "by server-side apply or CEL validation rules",
                            type),
                FieldError::Code::Unspecified);
  }

  k8s::KubernetesVersion kubernetes_version_;
  std::set<std::string> messages_;
  FieldErrorList warnings_;
};

// Returns the served, non-deprecated version with the highest priority, or `version` if no such
// version has a higher priority than `version`.
std::string find_replacement_version(const schema::Crd& crd, std::string_view version) {
  std::set<std::string> names = {std::string(version)};
  for (const Value& entry : crd.get_spec()["versions"].items()) {
    if (entry["served"].is_true() && !entry["deprecated"].is_true())
      names.insert(entry["name"].text());
  }
  // Without a storage version, the working version is the first with the highest priority.
  Value candidates;
  Value& versions = candidates.ensure("spec").ensure("versions");
  for (const std::string& name : names)
    versions.append(Value::map({{"name", name}, {"served", true}}));
  return schema::Crd(std::move(candidates)).get_working_version();
}

}  // namespace

FieldErrorList get_crd_warnings(const schema::Crd& crd, k8s::KubernetesVersion kubernetes_version) {
  SchemaWarningCollector collector(kubernetes_version);
  for (const Value& version : crd.get_spec()["versions"].items())
    collector.visit_schema(version["schema"]["openAPIV3Schema"]);
  return std::move(collector).take_warnings();
}

std::optional<FieldError> get_deprecation_warning(const schema::Crd& crd,
                                                  std::string_view version) {
  const Value& entry = crd.get_version(version);
  if (!entry["deprecated"].is_true()) return std::nullopt;
  std::string message = entry["deprecationWarning"].text();
  if (message.empty()) {
    const std::string& kind = crd.get_spec()["names"]["kind"].text();
    message = fmt::format("{} {} is deprecated", crd.get_api_version(version), kind);
    if (const std::string replacement = find_replacement_version(crd, version);
        replacement != version)
      message += fmt::format("; use {} {}", crd.get_api_version(replacement), kind);
  }
  return FieldError{.message = std::move(message),
                    .is_warning = true,
                    .code = FieldError::Code::DeprecatedVersion};
}

}  // namespace crdsmith::validation
