#include "conversion/steps/literals.hpp"

#include <fmt/format.h>

#include <cmath>

namespace crdsmith::conversion {
namespace {

bool is_integral_value(const Value& value) {
  return value.type() == Value::Type::Integer ||
         (value.is_number() && std::trunc(value.real()) == value.real());
}

bool has_kind(const Value& value, TypeNode::Kind kind) {
  switch (kind) {
    case TypeNode::Kind::Boolean:
      return value.type() == Value::Type::Boolean;
    case TypeNode::Kind::Integer:
      return is_integral_value(value);
    case TypeNode::Kind::Number:
      return value.is_number();
    case TypeNode::Kind::String:
      return value.is_string();
    case TypeNode::Kind::IntOrString:
      return value.is_string() || is_integral_value(value);
    case TypeNode::Kind::List:
      return value.is_list();
    case TypeNode::Kind::Map:
      return value.is_map();
    case TypeNode::Kind::Unknown:
    case TypeNode::Kind::Any:
      break;
  }
  return true;
}

}  // namespace

std::optional<std::string> find_literal_type_mismatch(const Value& value,
                                                      const TypeNode& type_node) {
  if (value.is_null()) return std::nullopt;
  if (!has_kind(value, type_node.kind)) {
    return fmt::format("{} must be {}, but gets a value of type {}", type_node.origin,
                       type_node.get_kind_name(), value.type_name());
  }
  for (const auto& [key, member] : value.members()) {
    const TypeNode* inner = type_node.find_member(key);
    if (inner == nullptr) continue;
    if (auto problem = find_literal_type_mismatch(member, *inner)) return problem;
  }
  if (type_node.get_item() == nullptr) return std::nullopt;
  for (const Value& item : value.items()) {
    if (auto problem = find_literal_type_mismatch(item, *type_node.get_item())) return problem;
  }
  return std::nullopt;
}

}  // namespace crdsmith::conversion
