#include "validation/go_values.hpp"

#include <fmt/format.h>

#include <vector>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/numbers.hpp"
#include "k8s/release_changes.hpp"
#include "validation/field_error.hpp"

namespace crdsmith::validation {
namespace {

std::string format_go_syntax(const Value& value);

std::string format_go_elements(const Value& value) {
  std::vector<std::string> elements;
  elements.reserve(value.items().size() + value.members().size());
  for (const Value& item : value.items()) elements.push_back(format_go_syntax(item));
  for (const auto& [key, member] : value.members())
    elements.push_back(formats::quote_go_string(key) + ":" + format_go_syntax(member));
  return "{" + join_strings(elements) + "}";
}

// Formats `value` as Go's %#v does.
std::string format_go_syntax(const Value& value) {
  if (value.is_null()) return "interface {}(nil)";
  if (value.is_list()) return "[]interface {}" + format_go_elements(value);
  if (value.is_map()) return "map[string]interface {}" + format_go_elements(value);
  if (value.is_string()) return formats::quote_go_string(value.text());
  return value.type() == Value::Type::Real ? formats::format_go_double(value.real())
                                           : to_go_json(value);
}

}  // namespace

std::string quote_value(const Value& value, k8s::KubernetesVersion kubernetes_version) {
  if (value.is_string() || value.is_number()) return format_go_syntax(value);
  if (k8s::has_change(kubernetes_version, k8s::Change::JsonValuesInErrors))
    return to_go_json(value);
  return value.is_null() ? R"("null")" : format_go_syntax(value);
}

std::string quote_string_slice(const Value& texts, k8s::KubernetesVersion kubernetes_version) {
  if (k8s::has_change(kubernetes_version, k8s::Change::JsonValuesInErrors))
    return to_go_json(texts);
  return "[]string" + (texts.is_null() ? "(nil)" : format_go_elements(texts));
}

std::string format_go_struct(const Value& value, std::string_view type,
                             std::span<const GoStructField> fields) {
  std::vector<std::string> elements;
  elements.reserve(fields.size());
  for (const auto& [name, key, pointee_type] : fields) {
    const Value& member = value[key];
    elements.push_back(pointee_type.empty()
                           ? fmt::format("{}:{}", name, formats::quote_go_string(member.text()))
                           : fmt::format("{}:(*{})({})", name, pointee_type,
                                         member.is_null() ? "nil" : format_go_syntax(member)));
  }
  return fmt::format("{}{{{}}}", type, join_strings(elements));
}

}  // namespace crdsmith::validation
