#include "validation/field_error.hpp"

#include <fmt/format.h>

#include <utility>

#include "encoding/json/json.hpp"
#include "k8s/formats/characters.hpp"

#include "k8s/release_changes.hpp"
#include "validation/go_values.hpp"

namespace crdsmith::validation {
namespace {

std::string format_limit(std::int64_t limit, std::string_view unit,
                         k8s::KubernetesVersion kubernetes_version) {
  return k8s::has_change(kubernetes_version, k8s::Change::SingularUnits)
             ? format_count(static_cast<std::size_t>(limit), unit)
             : fmt::format("{} {}s", limit, unit);
}

FieldError make_field_error(FieldError::Reason reason, std::string field, const Value& source,
                            std::string message, std::string_view detail) {
  if (!detail.empty()) message.append(": ").append(detail);
  return {reason, std::move(field), std::move(message), source.position()};
}

}  // namespace

std::string format_with_field(const FieldError& error) {
  const bool message_has_field = error.reason == FieldError::Reason::UnknownField ||
                                 error.reason == FieldError::Reason::DuplicateField;
  return message_has_field || error.field.empty() ? error.message
                                                  : error.field + ": " + error.message;
}

std::string to_go_json(const Value& value) {
  std::string json = to_json(value);
  for (const auto& [character, escaped] : {std::pair{"<", "\\u003c"},
                                           {">", "\\u003e"},
                                           {"&", "\\u0026"},
                                           {"\u2028", "\\u2028"},
                                           {"\u2029", "\\u2029"}}) {
    json = replace_all(json, character, escaped);
  }
  return json;
}

FieldError make_invalid_error_with_value(std::string field, const Value& source,
                                         const Value& quoted_value, std::string_view detail,
                                         k8s::KubernetesVersion kubernetes_version) {
  return make_invalid_error_with_text(std::move(field), source,
                                      quote_value(quoted_value, kubernetes_version), detail);
}

FieldError make_invalid_error_with_text(std::string field, const Value& source,
                                        std::string_view quoted_text, std::string_view detail) {
  return make_field_error(
      FieldError::Reason::Invalid, std::move(field), source,
      fmt::format("Invalid value{}{}", quoted_text.empty() ? "" : ": ", quoted_text), detail);
}

FieldError make_invalid_error(std::string field, const Value& value, std::string_view detail,
                              k8s::KubernetesVersion kubernetes_version) {
  return make_invalid_error_with_value(std::move(field), value, value, detail, kubernetes_version);
}

FieldError make_required_error(std::string field, const Value& parent, std::string_view detail) {
  return make_field_error(FieldError::Reason::Required, std::move(field), parent, "Required value",
                          detail);
}

FieldError make_forbidden_error(std::string field, const Value& value, std::string_view detail) {
  return make_field_error(FieldError::Reason::Forbidden, std::move(field), value, "Forbidden",
                          detail);
}

FieldError make_unsupported_error(std::string field, const Value& value,
                                  const std::vector<std::string>& supported,
                                  k8s::KubernetesVersion kubernetes_version) {
  std::vector<std::string> quoted;
  quoted.reserve(supported.size());
  for (const std::string& name : supported) quoted.push_back(formats::quote_go_string(name));
  return make_field_error(FieldError::Reason::NotSupported, std::move(field), value,
                          "Unsupported value: " + quote_value(value, kubernetes_version),
                          supported.empty() ? "" : "supported values: " + join_strings(quoted));
}

FieldError make_duplicate_error(std::string field, const Value& value,
                                k8s::KubernetesVersion kubernetes_version) {
  return make_field_error(FieldError::Reason::Duplicate, std::move(field), value,
                          "Duplicate value: " + quote_value(value, kubernetes_version), {});
}

FieldError make_too_long_error(std::string field, const Value& value, std::int64_t max_bytes,
                               k8s::KubernetesVersion kubernetes_version) {
  const std::string detail =
      max_bytes < 0 ? "value is too long"
      : k8s::has_change(kubernetes_version, k8s::Change::TooLongInBytes)
          ? "may not be more than " + format_limit(max_bytes, "byte", kubernetes_version)
          : fmt::format("may not be longer than {}", max_bytes);
  return make_field_error(FieldError::Reason::TooLong, std::move(field), value, "Too long", detail);
}

FieldError make_too_short_error(std::string field, const Value& value, std::int64_t min_length) {
  return make_field_error(
      FieldError::Reason::TooShort, std::move(field), value, "Too short",
      "must be at least " + format_count(static_cast<std::size_t>(min_length), "character"));
}

FieldError make_too_many_error(std::string field, const Value& value, std::int64_t max_items,
                               k8s::KubernetesVersion kubernetes_version) {
  return make_field_error(
      FieldError::Reason::TooMany, std::move(field), value,
      fmt::format("Too many: {}", value.items().size() + value.members().size()),
      max_items < 0 ? "has too many items"
                    : "must have at most " + format_limit(max_items, "item", kubernetes_version));
}

FieldError make_too_few_error(std::string field, const Value& value, std::int64_t min_items) {
  return make_field_error(
      FieldError::Reason::TooFew, std::move(field), value,
      fmt::format("Too few: {}", value.items().size() + value.members().size()),
      "must have at least " + format_count(static_cast<std::size_t>(min_items), "item"));
}

FieldError make_unknown_field_error(std::string field, Position position) {
  std::string message = fmt::format("unknown field \"{}\"", field);
  return {FieldError::Reason::UnknownField, std::move(field), std::move(message), position};
}

}  // namespace crdsmith::validation
