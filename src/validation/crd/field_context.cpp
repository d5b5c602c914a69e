#include "validation/crd/field_context.hpp"
#include "validation/go_values.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::validation::crd {

bool FieldContext::has_nonempty_member(std::string_view key) const {
  const Value& member = (*value_)[key];
  if (member.is_list()) return !member.items().empty();
  return member.is_map() ? !member.members().empty() : !member.is_null();
}

std::string FieldContext::get_field_path(std::string_view key) const {
  std::string field = field_;
  if (!field.empty() && !key.empty()) field += '.';
  field += key;
  return field;
}

const Value& FieldContext::get_position_source(std::string_view key) const {
  return get_member(key).position().line != 0 ? get_member(key) : *position_source_;
}

FieldContext FieldContext::get_child(std::string_view key) const {
  return {get_member(key), *position_source_, get_field_path(key), *errors_, kubernetes_version_};
}

FieldContext FieldContext::get_map_entry(std::string_view key, std::string_view name) const {
  return {get_member(key)[name], get_position_source(key),
          fmt::format("{}.{}[{}]", field_, key, name), *errors_, kubernetes_version_};
}

std::vector<FieldContext> FieldContext::get_items(std::string_view key) const {
  std::vector<FieldContext> contexts;
  for (const Value& item : get_member(key).items())
    contexts.push_back({item, get_position_source(key),
                        fmt::format("{}[{}]", get_field_path(key), contexts.size()), *errors_,
                        kubernetes_version_});
  return contexts;
}

void FieldContext::add_invalid_error(std::string_view key, std::string_view detail) const {
  add_invalid_error_with_value(key, get_member(key).is_null() ? Value("") : get_member(key),
                               detail);
}

void FieldContext::add_invalid_error_with_value(std::string_view key, const Value& quoted_value,
                                                std::string_view detail) const {
  add_invalid_error_with_text(key, quote_value(quoted_value, kubernetes_version_), detail);
}

void FieldContext::add_invalid_slice_error(std::string_view key, const Value& texts,
                                           std::string_view detail) const {
  add_invalid_error_with_text(key, quote_string_slice(texts, kubernetes_version_), detail);
}

void FieldContext::add_invalid_error_with_text(std::string_view key, std::string_view quoted_text,
                                               std::string_view detail) const {
  errors_->push_back(make_invalid_error_with_text(get_field_path(key), get_position_source(key),
                                                  quoted_text, detail));
}

void FieldContext::add_required_or_invalid_error(std::string_view key,
                                                 std::string_view detail) const {
  if (has_member(key)) {
    add_invalid_error(key, detail);
  } else {
    add_required_error(key, detail);
  }
}

void FieldContext::add_required_error(std::string_view key, std::string_view detail) const {
  errors_->push_back(make_required_error(get_field_path(key), get_position_source(key), detail));
}

void FieldContext::add_forbidden_error(std::string_view key, std::string_view detail) const {
  errors_->push_back(make_forbidden_error(get_field_path(key), get_position_source(key), detail));
}

void FieldContext::check_enum(std::string_view key,
                              const std::vector<std::string>& supported) const {
  if (has_member(key) && !std::ranges::contains(supported, get_text(key)))
    errors_->push_back(make_unsupported_error(get_field_path(key), get_member(key), supported));
}

void FieldContext::add_joined_invalid_error(std::string_view key,
                                            const std::vector<std::string>& details,
                                            std::string_view prefix) const {
  if (!details.empty()) add_invalid_error(key, std::string(prefix) + join_strings(details, ","));
}

void FieldContext::add_error(std::string_view key, std::string message) const {
  errors_->push_back({.field = get_field_path(key),
                      .message = std::move(message),
                      .position = get_position_source(key).position()});
}

}  // namespace crdsmith::validation::crd
