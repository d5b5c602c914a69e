#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <limits>

#include "k8s/formats/numbers.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

// Formats `value` as Go's %v does.
std::string format_value_with_go_verb_v(const Value& value) {
  if (value.is_null()) return "<nil>";
  if (value.is_string()) return value.text();
  if (value.type() == Value::Type::Real) return formats::format_go_double(value.real());
  if (!value.is_map() && !value.is_list()) return to_go_json(value);
  std::vector<std::string> parts;
  for (const Value& item : value.items()) parts.push_back(format_value_with_go_verb_v(item));
  for (const auto& [key, member] : value.members())
    parts.push_back(key + ":" + format_value_with_go_verb_v(member));
  return fmt::format("{}[{}]", value.is_map() ? "map" : "", join_strings(parts, " "));
}

// Returns the value at `path` if its type equals that of `zero`, and otherwise nullptr. Appends an
// error on a type mismatch.
const Value* find_value_of_type(const Value& object, const std::string& path, const Value& zero,
                                FieldErrorList& errors) {
  static constexpr std::array kGoTypes = {
      "<nil>", "bool", "int64", "float64", "string", "[]interface {}", "map[string]interface {}"};
  const auto get_go_type = [](const Value& value) {
    return kGoTypes.at(static_cast<std::size_t>(value.type()));
  };
  const Value* value = &object;
  std::string visited_path;
  const auto add_type_error = [&](std::string_view expected) {
    errors.push_back(make_invalid_error_with_value(
        path, *value, zero,
        fmt::format("{} accessor error: {} is of the type {}, expected {}", visited_path,
                    format_value_with_go_verb_v(*value), get_go_type(*value), expected)));
    return nullptr;
  };
  if (path.empty()) return nullptr;
  for (const std::string& key : split_nonempty_parts(path, '.')) {
    visited_path.append(".").append(key);
    if (!value->is_map() && !value->is_null()) return add_type_error("map[string]interface{}");
    value = value->find(key);
    if (value == nullptr) return nullptr;
  }
  return value->type() == zero.type() ? value : add_type_error(get_go_type(zero));
}

void check_replicas(const Value& object, const std::string& path, FieldErrorList& errors) {
  constexpr std::int64_t kMaxReplicas = std::numeric_limits<std::int32_t>::max();
  const Value* replicas = find_value_of_type(object, path, 0, errors);
  if (replicas == nullptr) return;
  if (replicas->integer() < 0) {
    errors.push_back(make_invalid_error(path, *replicas, "should be a non-negative integer"));
  } else if (replicas->integer() > kMaxReplicas) {
    errors.push_back(make_invalid_error(
        path, *replicas, fmt::format("should be less than or equal to {}", kMaxReplicas)));
  }
}

}  // namespace

void check_scale_spec(const Value& object, const Value& scale, FieldErrorList& errors) {
  check_replicas(object, scale["specReplicasPath"].text(), errors);
}

void check_scale_status(const Value& object, const Value& scale, FieldErrorList& errors) {
  check_replicas(object, scale["statusReplicasPath"].text(), errors);
  find_value_of_type(object, scale["labelSelectorPath"].text(), "", errors);
}

}  // namespace crdsmith::validation
