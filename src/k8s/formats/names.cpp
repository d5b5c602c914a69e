#include "k8s/formats/names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "k8s/formats/characters.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::formats {
namespace {

constexpr std::size_t kMaxLabelLength = 63;
constexpr std::size_t kMaxSubdomainLength = 253;

constexpr std::string_view kSubdomainMessage =
    "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric "
    "characters, '-' or '.', and must start and end with an alphanumeric character "
    "(e.g. 'example.com', regex used for validation is "
    "'[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')";
constexpr std::string_view kQualifiedNameMessage =
    "must consist of alphanumeric characters, '-', '_' or '.', and must start and end with an "
    "alphanumeric character (e.g. 'MyName',  or 'my.name',  or '123-abc', regex used for "
    "validation is '([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]')";

// Returns true if each character of `text` satisfies `is_edge` or is in `inner`, and the first and
// last satisfy `is_edge`.
bool matches_name_syntax(std::string_view text, bool (*is_edge)(char), std::string_view inner) {
  return !text.empty() && is_edge(text.front()) && is_edge(text.back()) &&
         std::ranges::all_of(text, [&](char c) { return is_edge(c) || inner.contains(c); });
}

bool is_label(std::string_view text) {
  return matches_name_syntax(text, [](char c) { return is_lower(c) || is_digit(c); }, "-");
}

bool is_subdomain(std::string_view text) {
  return std::ranges::all_of(split_text_with_empty_parts(text, '.'), is_label);
}

bool is_qualified_name_part(std::string_view text) {
  return matches_name_syntax(text, is_alphanumeric, "-_.");
}

std::vector<std::string> collect_name_errors(std::string_view name, std::size_t max_length,
                                             bool is_well_formed, std::string_view syntax_message,
                                             std::string_view unit = "characters") {
  std::vector<std::string> errors;
  if (name.size() > max_length) {
    errors.push_back(fmt::format("must be no more than {} {}", max_length, unit));
  }
  if (!is_well_formed) errors.emplace_back(syntax_message);
  return errors;
}

std::vector<std::string> collect_subdomain_errors(std::string_view name, std::string_view unit) {
  return collect_name_errors(name, kMaxSubdomainLength, is_subdomain(name), kSubdomainMessage,
                             unit);
}

std::string_view get_label_length_unit(k8s::KubernetesVersion kubernetes_version) {
  return k8s::has_change(kubernetes_version, k8s::Change::LabelKeyMessages) ? "bytes"
                                                                            : "characters";
}

}  // namespace

std::vector<std::string> validate_dns1123_label(std::string_view name) {
  if (name.contains('.') && is_subdomain(name)) {
    return collect_name_errors(name, kMaxLabelLength, false, "must not contain dots");
  }
  return collect_name_errors(
      name, kMaxLabelLength, is_label(name),
      "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or "
      "'-', and must start and end with an alphanumeric character (e.g. 'my-name',  or "
      "'123-abc', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?')");
}

std::vector<std::string> validate_dns1123_subdomain(std::string_view name) {
  return collect_subdomain_errors(name, "characters");
}

std::vector<std::string> validate_dns1035_label(std::string_view name) {
  return collect_name_errors(
      name, kMaxLabelLength, is_label(name) && is_lower(name.front()),
      "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start "
      "with an alphabetic character, and end with an alphanumeric character (e.g. "
      "'my-name',  or 'abc-123', regex used for validation is "
      "'[a-z]([-a-z0-9]*[a-z0-9])?')");
}

std::vector<std::string> validate_qualified_name(std::string_view name,
                                                 k8s::KubernetesVersion kubernetes_version) {
  const std::string_view unit = get_label_length_unit(kubernetes_version);
  std::vector<std::string> errors;
  if (name.contains('/')) {
    const auto [prefix, rest] = split_text_at_first_separator(name, '/');
    if (rest.contains('/')) {
      return {fmt::format(
          "a {} {} with an optional DNS subdomain prefix and '/' (e.g. "
          "'example.com/MyName')",
          k8s::has_change(kubernetes_version, k8s::Change::LabelKeyMessages) ? "valid label key"
                                                                             : "qualified name",
          kQualifiedNameMessage)};
    }
    errors = prefix.empty() ? std::vector<std::string>{"must be non-empty"}
                            : collect_subdomain_errors(prefix, unit);
    for (std::string& error : errors) error.insert(0, "prefix part ");
    name = rest;
  }
  if (name.empty()) errors.emplace_back("name part must be non-empty");
  for (const auto& error : collect_name_errors(name, kMaxLabelLength, is_qualified_name_part(name),
                                               kQualifiedNameMessage, unit)) {
    errors.push_back("name part " + error);
  }
  return errors;
}

std::vector<std::string> validate_label_value(std::string_view value,
                                              k8s::KubernetesVersion kubernetes_version) {
  return collect_name_errors(
      value, kMaxLabelLength, value.empty() || is_qualified_name_part(value),
      "a valid label must be an empty string or consist of alphanumeric characters, '-', "
      "'_' or '.', and must start and end with an alphanumeric character (e.g. "
      "'MyValue',  or 'my_value',  or '12345', regex used for validation is "
      "'(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')",
      get_label_length_unit(kubernetes_version));
}

std::string mask_trailing_dash(std::string_view prefix) {
  if (prefix.size() < 2 || !prefix.ends_with('-')) return std::string(prefix);
  return std::string(prefix.substr(0, prefix.size() - 2)) + 'a';
}

}  // namespace crdsmith::formats
