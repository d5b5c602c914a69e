#include <fmt/format.h>

#include "k8s/formats/names.hpp"
#include "k8s/formats/url.hpp"
#include "validation/crd/checks.hpp"

namespace crdsmith::validation::crd {
namespace {

void check_group(const FieldContext& spec) {
  const std::string& group = spec.get_text("group");
  const std::vector<std::string> details = formats::validate_dns1123_subdomain(group);
  if (group.empty()) {
    spec.add_required_error("group");
  } else if (!details.empty()) {
    spec.add_joined_invalid_error("group", details);
  } else if (!group.contains('.')) {
    spec.add_invalid_error("group", "should be a domain with at least one dot");
  }
}

// `name` may be a default value that is absent from `names`.
void check_name(const FieldContext& names, std::string_view key, const std::string& name) {
  if (name.empty()) {
    names.add_required_error(key);
    return;
  }
  const bool is_kind = key == "kind" || key == "listKind";
  const std::vector<std::string> details =
      formats::validate_dns1035_label(is_kind ? to_lowercase(name) : name);
  if (details.empty()) return;
  names.add_invalid_error_with_value(
      key, name,
      (is_kind ? "may have mixed case, but should otherwise match: " : "") +
          join_strings(details, ","));
}

}  // namespace

void check_approval(const FieldContext& crd) {
  const std::string group = "." + crd["spec"]["group"].text();
  if (!group.ends_with(".k8s.io") && !group.ends_with(".kubernetes.io")) return;
  constexpr std::string_view kKey = "api-approved.kubernetes.io";
  const FieldContext annotation = crd.get_child("metadata").get_map_entry("annotations", kKey);
  const std::string& text = annotation.get_value().text();
  const Result<formats::Url> url = formats::parse_request_uri(text, crd.get_kubernetes_version());
  if (text.starts_with("unapproved") || (url && !url->host.empty() && !url->scheme.empty())) return;
  const std::string detail = fmt::format(
      "protected groups must have approval annotation \"{}\"{}, see "
      "https://github.com/kubernetes/enhancements/pull/1111",
      kKey, text.empty() ? "" : " with either a URL or a reason starting with \"unapproved\"");
  if (text.empty()) {
    annotation.add_required_error("", detail);
  } else {
    annotation.add_invalid_error("", detail);
  }
}

void check_names(const FieldContext& spec) {
  check_group(spec);
  if (!spec.has_member("scope")) spec.add_required_error("scope");
  spec.check_enum("scope", {"Cluster", "Namespaced"});

  const FieldContext names = spec.get_child("names");
  const std::string& kind = names.get_text("kind");
  check_name(names, "plural", names.get_text("plural"));
  check_name(names, "singular",
             names.has_member("singular") ? names.get_text("singular") : to_lowercase(kind));
  check_name(names, "kind", kind);
  check_name(
      names, "listKind",
      names.has_member("listKind") || kind.empty() ? names.get_text("listKind") : kind + "List");
  if (!kind.empty() && kind == names.get_text("listKind"))
    names.add_invalid_error("listKind", "kind and listKind may not be the same");
  for (const char* key : {"shortNames", "categories"}) {
    for (const FieldContext& name : names.get_items(key))
      name.add_joined_invalid_error("", formats::validate_dns1035_label(name.get_value().text()));
  }
}

}  // namespace crdsmith::validation::crd
