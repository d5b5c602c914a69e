#include "rules/resolve/terraform/names.hpp"

#include <cctype>

namespace crdsmith::terraform {
namespace {

// Converts oauth2_client_id to oauth2ClientId.
std::string to_camel_case(std::string_view name) {
  std::string camel;
  for (std::string word : split_nonempty_parts(name, '_')) {
    if (!camel.empty())
      word.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(word.front())));
    camel += word;
  }
  return camel;
}

}  // namespace

std::string find_property_name(const std::vector<std::string>& field, const References& references,
                               const schema::Schema& parent) {
  const auto reference = references.find(join_strings(field, "."));
  if (reference != references.end()) return reference->second;
  std::string camel = to_camel_case(field.back());
  if (parent.properties.contains(camel)) return camel;
  // Kubernetes keeps acronyms in capitals, as in clusterIP.
  const std::string lower = to_lowercase(camel);
  for (const auto& [name, property] : parent.properties) {
    if (to_lowercase(name) == lower) return name;
  }
  return camel;
}

}  // namespace crdsmith::terraform
